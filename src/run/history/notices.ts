import type Anthropic from '@anthropic-ai/sdk';

/** How a message begins in which the loop asks for the final answer again. */
export const CORRECTION = '[Automatic check] ';

/** How a message begins in which the loop tells Claude of something that has happened. */
export const NOTICE = '[Automatic notice] ';

/** What Claude is told with the message that follows a stop. */
export const STOPPED = `${NOTICE}The user stopped the previous turn. Go on with it only if they ask you to.`;

/** Whether a message in the user's role is one that the loop wrote. */
export function isAutomatic({ role, content }: Anthropic.MessageParam): boolean {
  if (role !== 'user' || typeof content !== 'string') return false;
  return content.startsWith(CORRECTION) || content.startsWith(NOTICE);
}
