import type Anthropic from '@anthropic-ai/sdk';
import { backoffMs, isRecord, messageOf, unlessAborted } from '../core';
import type { RunEvent } from '../core';
import { WAIT_TOOL } from '../run';
import type { Reply, Request } from '../run';
import type { ClaudeClient, RequestOptions } from './client';
import { emitBlock, readStream } from './stream';

// Above this the SDK refuses to wait for a whole reply. For a few models it refuses sooner.
const MAX_UNSTREAMED_TOKENS = 21_333;
const DEFAULT_RETRIES = 2;
const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 8000;

/** The settings of the SDK's client that a stream follows. */
interface ClientSettings {
  timeout?: number;
  maxRetries?: number;
  streamIdleTimeout?: number | null;
}

/** Who is told what requests cost. */
export interface Meter {
  /** Gets the usage of each stream that gave no reply. */
  addUnfinished?(usage: Anthropic.Usage): void;
  /** Awaited for each request that was billed, whether or not it gave a reply. Must not reject. */
  report?(bill: Pick<Anthropic.Message, 'model' | 'usage'>): Promise<void>;
}

/** Sends one request and gives its whole reply. `emit` gets deltas if the request streams, else whole blocks. */
export async function askClaude(
  client: ClaudeClient,
  request: Request,
  signal: AbortSignal | undefined,
  emit: ((event: RunEvent) => void) | undefined,
  options?: RequestOptions,
  meter: Meter = {},
): Promise<Reply> {
  // By attempt, each message as far as it has come.
  const billed = new Map<number, Anthropic.Message>();
  // Only the beta resource turns `betas` into a header.
  const { beta } = client as { beta?: ClaudeClient };
  const { messages } = request.betas && beta ? beta : client;
  const send = (body: Request, extra?: object): PromiseLike<unknown> =>
    messages.create(body as never, { ...extra, ...options, signal });

  async function stream(listener: typeof emit): Promise<Reply> {
    const settings: ClientSettings = { ...settingsOf(client), ...options };
    const limit = idleLimit(settings);
    for (let retries = 0; ; retries++) {
      let hasContent = false;
      const events = (await send({ ...request, stream: true }, limit)) as AsyncIterable<never>;
      try {
        const emitted = (event: RunEvent): void => {
          hasContent = true;
          listener?.(event);
        };
        return await readStream(events, signal, emitted, (soFar) => billed.set(retries, soFar));
      } catch (error) {
        // The SDK retries a 529, but not the same error once a stream has begun.
        const isOverloaded = messageOf(error).includes('overloaded_error');
        if (!isOverloaded || hasContent || retries >= (settings.maxRetries ?? DEFAULT_RETRIES))
          throw error;
      }
      const { setTimeout: sleep } = process.getBuiltinModule('node:timers/promises');
      await sleep(backoffMs(retries, FIRST_RETRY_MS, LONGEST_RETRY_MS), undefined, { signal });
    }
  }

  async function whole(): Promise<Reply> {
    // A request that may be aborted is billed all the same, and only a stream says so in time.
    const mustBeMetered = meter.report && signal && request.stream === undefined;
    if (mustBeMetered || (request.max_tokens as number) > MAX_UNSTREAMED_TOKENS)
      return stream(undefined);
    try {
      return { message: (await send(request)) as Anthropic.Message };
    } catch (error) {
      if (messageOf(error).startsWith('Streaming is required')) return stream(undefined);
      throw error;
    }
  }

  async function wholeThenEvents(): Promise<Reply> {
    const reply = await whole();
    if (!Array.isArray(reply.message?.content))
      throw new Error('The reply is not a message of the Messages API.');
    if (billed.size === 0) billed.set(0, reply.message);
    if (!emit || signal?.aborted) return reply;
    for (const [index, block] of reply.message.content.entries()) {
      emitBlock(index, block, emit);
      emit({ type: 'block_stop', index });
    }
    return reply;
  }

  let reply: Reply | undefined;
  try {
    reply = await unlessAborted(request.stream ? stream(emit) : wholeThenEvents(), signal);
    return reply;
  } catch (error) {
    throw withAsyncToolsAdvice(error, request);
  } finally {
    for (const message of billed.values()) {
      if (message !== reply?.message) meter.addUnfinished?.(message.usage);
      await meter.report?.({ model: message.model, usage: message.usage });
    }
  }
}

/** Adds the fix to a 400 about async tools, which the app may not know that it uses. */
function withAsyncToolsAdvice(error: unknown, { tools }: Request): unknown {
  const at = Array.isArray(tools) ? tools.findIndex((tool) => tool?.type === WAIT_TOOL.type) : -1;
  if (at < 0 || !isRecord(error) || error.status !== 400) return error;
  // The API has no code for it, and each platform words it in its own way.
  if (new RegExp(`${WAIT_TOOL.type}|async.tool|tools\\.${at}\\b`, 'i').test(messageOf(error))) {
    error.message = `${messageOf(error)} This model or platform may have no async tools. Give the host asyncTools: false, so that background tools run to their end.`;
  }
  return error;
}

// `client.beta` has no settings of its own, but its resources point to the client.
function settingsOf(client: ClaudeClient): ClientSettings {
  const { timeout, maxRetries, streamIdleTimeout } =
    (client.messages as { _client?: ClientSettings })._client ?? {};
  return { timeout, maxRetries, streamIdleTimeout };
}

// The SDK's `timeout` ends with the headers, so it is applied to each silence of the stream too.
function idleLimit({ timeout, streamIdleTimeout }: ClientSettings): object | undefined {
  return timeout && streamIdleTimeout && timeout < streamIdleTimeout
    ? { streamIdleTimeout: timeout }
    : undefined;
}
