import { Anthropic } from '@anthropic-ai/sdk';
import { isRecord, messageOf, parseJson, unlessAborted } from '../../core';
import type { JsonObject } from '../../core';
import { checkRequest, MAX_REQUEST_BYTES } from '../check-request';
import { errorResponse, eventStreamResponse, readIncoming } from '../http';
import type { Fetch } from '../http';
import { OFFLINE } from './offline';
import { copyResponse } from './scripted-response';
import { eventText, streamEvents } from './stream-events';
import { ThinkingSignatures } from './thinking-signatures';

type Answer = Anthropic.Message | Anthropic.Beta.BetaMessage | Response;

/** The answer to one request: a reply, a raw Response, or a function that gives either. */
export type ScriptEntry =
  Answer | ((request: Anthropic.MessageCreateParams) => Answer | PromiseLike<Answer>);

/** A scripted Claude. */
export interface FakeClaude {
  /** A real SDK client over `fetch`. */
  readonly client: Anthropic;
  /** The scripted API, for a client of your own. */
  readonly fetch: (input: string | URL | Request, init?: RequestInit) => Promise<Response>;
  /** Every body received, in order, refused ones and retries too. */
  readonly requests: Anthropic.MessageCreateParams[];
}

/**
 * A real SDK client that gets its answers from a script, one entry for each request, with no
 * network. A request that the API would refuse gets a 400 that says why, and takes no entry.
 */
export function fakeClaude(script: readonly ScriptEntry[]): FakeClaude {
  if (!Array.isArray(script)) throw new TypeError('fakeClaude takes a list: [reply(…), …].');
  const requests: Anthropic.MessageCreateParams[] = [];
  const signatures = new ThinkingSignatures();
  let played = 0;

  const fetch: Fetch = async (input, init) => {
    const { path, createsMessage, text, signal } = await readIncoming(input, init);
    if (!createsMessage) return errorResponse(404, `fakeClaude does not serve ${path}.`);
    const body = parseJson(text);
    if (!isRecord(body)) return errorResponse(400, 'body: must be a JSON object');
    const request = body as JsonObject & Anthropic.MessageCreateParams;
    requests.push(request);

    const problems = checkRequest(request);
    if (problems.length === 0) problems.push(...signatures.check(request));
    if (problems.length > 0) {
      const status = Buffer.byteLength(text) > MAX_REQUEST_BYTES ? 413 : 400;
      return errorResponse(status, problems.join('\n'));
    }
    const entry = script[played];
    if (entry === undefined) {
      const reason = `request ${requests.length} came after its last entry, of ${script.length}`;
      return errorResponse(400, `The fakeClaude script is spent: ${reason}.`);
    }
    const index = played++;
    try {
      const answer = await unlessAborted(
        typeof entry === 'function' ? entry(request) : entry,
        signal,
      );
      if (answer instanceof Response) return copyResponse(answer, signal);
      const response = messageResponse(answer, request, signal);
      signatures.sign(request, answer.content);
      return response;
    } catch (error) {
      signal.throwIfAborted();
      // The SDK would retry a rejection, and so hide a failed assertion behind the next entry.
      return errorResponse(400, `fakeClaude script[${index}] failed: ${messageOf(error)}`);
    }
  };

  return { client: new Anthropic({ ...OFFLINE, fetch }), fetch, requests };
}

function messageResponse(
  message: Exclude<Answer, Response>,
  { stream }: Anthropic.MessageCreateParams,
  signal: AbortSignal,
): Response {
  if (!isRecord(message) || !Array.isArray(message.content)) {
    throw new TypeError('it gave neither a Message nor a Response. Wrap blocks in reply().');
  }
  if (!stream) return Response.json(message);
  return eventStreamResponse(streamEvents(message).map(eventText).join(''), { signal });
}
