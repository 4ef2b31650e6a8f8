import { Anthropic } from '@anthropic-ai/sdk';
import {
  checkOptions,
  EXPECT,
  isRecord,
  messageOf,
  parseJson,
  unlessAborted,
  wholeNumber,
} from '../../core';
import type { JsonObject } from '../../core';
import { checkRequest } from '../check-request';
import { errorResponse, eventStreamResponse, readIncoming } from '../http';
import type { Fetch } from '../http';
import { continuesThread, requestParts } from '../request-parts';
import { checkSize } from '../rules/platform';
import { checkReferences } from '../rules/tools';
import { LastingFaults } from './lasting-faults';
import type { Fault } from './lasting-faults';
import { OFFLINE } from './offline';
import { promptOf } from './prompt';
import { copyResponse } from './scripted-response';
import { streamEvents } from './stream-events';
import type { AnyMessage } from './stream-events';
import { ThinkingSignatures } from './thinking-signatures';
import { UsageMeter } from './usage-meter';

/** A reply, or a raw HTTP response such as an error. */
type Answer = Anthropic.Message | Anthropic.Beta.BetaMessage | Response;

/** Works out the answer from the request. */
type Responder = (request: Anthropic.MessageCreateParams) => Answer | PromiseLike<Answer>;

/** The answer to one request: a reply, a raw Response, or a function that returns either. */
export type ScriptEntry = Answer | Responder;

/** A list with one entry for each request, or one function that answers every request. */
export type Script = readonly ScriptEntry[] | Responder;

/** Options of {@link fakeClaude}. */
export interface FakeClaudeOptions {
  /**
   * Simulates a context window of this many tokens, and the prompt cache. Four characters count as
   * one token. Each reply's `usage` is filled in, and a longer prompt is rejected as the API rejects
   * it. `Infinity` simulates the cache alone.
   */
  contextWindow?: number;
  /** The clock by which cache entries expire, in milliseconds. Default: `Date.now`. */
  now?: () => number;
}

/** A scripted Claude. */
export interface FakeClaude {
  /** A real SDK client over `fetch`. */
  readonly client: Anthropic;
  /** The scripted API, for a client of your own. */
  readonly fetch: (input: string | URL | Request, init?: RequestInit) => Promise<Response>;
  /** Every body received, including rejected ones and retries. */
  readonly requests: Anthropic.MessageCreateParams[];
  /**
   * Starts a fault, and returns the function that ends it. Until then, each request that has the
   * fault's cause fails, and uses up no entry of the script.
   *
   * @example
   * ```ts
   * const end = claude.fail({ type: 'dead_url', url: 'https://example.com/photo.png' });
   * ```
   */
  readonly fail: (fault: Fault) => () => void;
}

/**
 * Creates a real SDK client that gets its answers from a script, with no network. A request that
 * the API would reject gets a 400 that says why, and does not use up an entry.
 *
 * @example
 * ```ts
 * const claude = fakeClaude([reply(toolUse('add', { a: 1, b: 2 })), reply('It is 3.')]);
 * const result = await host.run(claude.client, { model, max_tokens: 1024, messages });
 * ```
 */
export function fakeClaude(script: Script, options: FakeClaudeOptions = {}): FakeClaude {
  if (!Array.isArray(script) && typeof script !== 'function') {
    throw new TypeError('fakeClaude takes a list, [reply(…), …], or a function of the request.');
  }
  checkOptions(options, { contextWindow: wholeNumber(1), now: EXPECT.callback }, 'fakeClaude');
  const meter = options.contextWindow
    ? new UsageMeter(options.contextWindow, options.now)
    : undefined;
  const requests: Anthropic.MessageCreateParams[] = [];
  const signatures = new ThinkingSignatures();
  const faults = new LastingFaults();
  let received = 0;
  let played = 0;

  const fetch: Fetch = async (input, init) => {
    const { path, createsMessage, text, signal } = await readIncoming(input, init);
    if (!createsMessage) return errorResponse(404, `fakeClaude does not serve ${path}.`);
    const body = parseJson(text);
    if (!isRecord(body)) return errorResponse(400, 'body: must be a JSON object');
    const request = body as JsonObject & Anthropic.MessageCreateParams;
    shareUnchanged(request, requests.at(-1));
    requests.push(request);
    received++;

    const bytes = Buffer.byteLength(text);
    const rejection = faults.errorFor(request, bytes) ?? brokenRules(request, bytes);
    if (rejection) return rejection;
    const prompt = promptOf(request);
    const problem = signatures.check(prompt) ?? meter?.check(prompt);
    if (problem) return errorResponse(400, problem);

    const forced = faults.replyTo(request);
    const entry = forced ?? (typeof script === 'function' ? script : script[played]);
    if (entry === undefined) {
      const reason = `request ${received} came after its last entry, of ${script.length}`;
      return errorResponse(400, `The fakeClaude script is spent: ${reason}.`);
    }
    const index = forced ? played : played++;
    try {
      const answer = await unlessAborted(
        typeof entry === 'function' ? entry(request) : entry,
        signal,
      );
      if (answer instanceof Response) return copyResponse(answer, signal);
      if (!Array.isArray(answer?.content)) {
        throw new TypeError('it is neither a Message nor a Response. Wrap blocks in reply().');
      }
      // With a server-held thread, the request does not show what the thinking would be bound to.
      if (!continuesThread(request)) signatures.sign(prompt, answer.content);
      faults.sent(answer);
      const usage = { ...answer.usage, ...meter?.bill(request, prompt, answer.content) };
      const message = { ...answer, usage } as AnyMessage;
      if (!request.stream) return Response.json(message);
      return eventStreamResponse(streamEvents(message).join(''), { signal });
    } catch (error) {
      signal.throwIfAborted();
      // The SDK would retry a rejection, and so hide a failed assertion behind the next entry.
      return errorResponse(400, `fakeClaude script[${index}] failed: ${messageOf(error)}`);
    }
  };

  return {
    client: new Anthropic({ ...OFFLINE, fetch }),
    fetch,
    requests,
    fail: (fault) => faults.start(fault),
  };
}

/** The API's error for a request in which `checkRequest` finds problems. */
function brokenRules(request: JsonObject, bytes: number): Response | undefined {
  const problems = checkRequest(request).join('\n');
  if (!problems) return undefined;
  if (checkSize(request, bytes)) return errorResponse(413, problems);
  const [unresolved] = checkReferences(requestParts(request));
  return errorResponse(
    400,
    problems,
    unresolved ? { error_code: 'tool_reference_unresolved' } : undefined,
  );
}

/**
 * Each request repeats the history, so keeping every body whole would take quadratic memory. The
 * tools and messages that have not changed become the previous request's own objects.
 */
function shareUnchanged(request: JsonObject, previous: object = {}): void {
  for (const key of ['tools', 'messages']) {
    const [now, before] = [request[key], (previous as JsonObject)[key]];
    if (!Array.isArray(now) || !Array.isArray(before)) continue;
    request[key] = now.map((item: unknown, index) =>
      JSON.stringify(item) === JSON.stringify(before[index]) ? before[index] : item,
    );
  }
}
