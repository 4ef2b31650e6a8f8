import type Anthropic from '@anthropic-ai/sdk';
import { sourceOf } from './sent/sources';

/** How a message begins in which the loop asks for the final answer again. */
export const CORRECTION = '[Automatic check] ';

/** How a message begins in which the loop tells Claude of something that has happened. */
export const NOTICE = '[Automatic notice] ';

/** What Claude is told with the message that follows a stop. */
export const STOPPED = `${NOTICE}The user stopped the previous turn. Go on with it only if they ask you to.`;

/** Whether a message is marked as the user's, whatever it says. */
export function hasId(message: Anthropic.MessageParam): boolean {
  return 'id' in sourceOf(message);
}

/** Whether a message in the user's role is one that the loop wrote. */
export function isAutomatic(message: Anthropic.MessageParam): boolean {
  return opensWith(message, CORRECTION) || isNotice(message);
}

/** Whether a message is one in which the loop tells Claude of something that has happened. */
export function isNotice(message: Anthropic.MessageParam): boolean {
  return opensWith(message, NOTICE);
}

function opensWith(message: Anthropic.MessageParam, opening: string): boolean {
  const { role, content } = message;
  const hasOpening = role === 'user' && typeof content === 'string' && content.startsWith(opening);
  return hasOpening && !hasId(message);
}
