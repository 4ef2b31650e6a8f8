import type Anthropic from '@anthropic-ai/sdk';
import { messageOf, unlessAborted } from '../core';
import type { Reply, Request } from '../run';
import type { ClaudeClient } from './client';
import { readStream } from './stream';
import type { OnDelta } from './stream';

// Above this the SDK refuses to wait for a whole reply. For a few models it refuses sooner.
const MAX_UNSTREAMED_TOKENS = 21_333;

/** Sends one request and gives its whole reply. `onText` gets deltas if the request streams, else whole blocks. */
export function askClaude(
  client: ClaudeClient,
  request: Request,
  signal: AbortSignal | undefined,
  onText: OnDelta | undefined,
): Promise<Reply> {
  const send = (body: Request): PromiseLike<unknown> =>
    client.messages.create(body as never, { signal });
  const stream = async (onDelta?: OnDelta): Promise<Reply> =>
    readStream((await send({ ...request, stream: true })) as AsyncIterable<never>, signal, onDelta);

  async function whole(): Promise<Reply> {
    if ((request.max_tokens as number) > MAX_UNSTREAMED_TOKENS) return stream();
    try {
      return { message: (await send(request)) as Anthropic.Message };
    } catch (error) {
      if (messageOf(error).startsWith('Streaming is required')) return stream();
      throw error;
    }
  }

  async function wholeThenText(): Promise<Reply> {
    const reply = await whole();
    if (!Array.isArray(reply.message?.content))
      throw new Error('The reply is not a message of the Messages API.');
    if (!onText || signal?.aborted) return reply;
    for (const block of reply.message.content) {
      if (block.type === 'text' && block.text) onText({ type: 'text', text: block.text });
      if (block.type === 'thinking' && block.thinking)
        onText({ type: 'thinking', text: block.thinking });
    }
    return reply;
  }

  return unlessAborted(request.stream ? stream(onText) : wholeThenText(), signal);
}
