import type Anthropic from '@anthropic-ai/sdk';
import { errorResponse, eventStreamResponse } from '../http';
import { streamEvents } from './stream-events';

/**
 * Creates an API error for a script, such as 429 or 529. The SDK retries it as it would a real one,
 * but after a millisecond, and each retry uses the script's next entry.
 *
 * @example
 * ```ts
 * fakeClaude([apiError(529), reply('The retry worked.')]);
 * ```
 */
export function apiError(status: number, message = `Scripted ${status} from apiError.`): Response {
  if (!Number.isInteger(status) || status < 400 || status > 599) {
    throw new RangeError(`apiError takes a status from 400 to 599, not ${status}.`);
  }
  return errorResponse(status, message);
}

/**
 * Creates a streamed reply for a script, whose connection drops in the middle of its last delta.
 *
 * @example
 * ```ts
 * fakeClaude([brokenStream(reply(toolUse('refund', { cents: 500 })))]);
 * ```
 */
export function brokenStream(message: Anthropic.Message | Anthropic.Beta.BetaMessage): Response {
  const events = streamEvents(message);
  const lastDelta = events.findLastIndex((event) => event.startsWith('event: content_block_delta'));
  // Without any such delta, it breaks in message_delta, the last event but one.
  const [broken = ''] = events.splice(lastDelta === -1 ? -2 : lastDelta);
  const sent = events.join('') + broken.slice(0, broken.length / 2);
  // What Node's fetch throws when a socket closes in the middle of a body.
  return eventStreamResponse(sent, { failure: new TypeError('terminated') });
}
