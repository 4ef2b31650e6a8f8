import { unlessAborted } from '../../core';
import { pulledStream } from '../http';

type ChunkAt = (index: number) => Promise<Uint8Array | undefined>;

// A body can be read once, yet a script may list one Response twice, or be played twice.
const bodies = new WeakMap<Response, ChunkAt>();

/** A copy of a script's Response that fails as soon as the request is aborted. */
export function copyResponse(response: Response, signal: AbortSignal): Response {
  if (!response.body) return response;
  const chunkAt = bodies.get(response) ?? replayable(response.body);
  bodies.set(response, chunkAt);
  let index = 0;
  const body = pulledStream(() => unlessAborted(chunkAt(index++), signal));
  return new Response(body, response);
}

/** Keeps each chunk as it is read. `clone` reads ahead, and drops unread chunks if the body fails. */
function replayable(body: ReadableStream<Uint8Array>): ChunkAt {
  const reader = body.getReader();
  const chunks: Promise<Uint8Array | undefined>[] = [];
  return (index) => (chunks[index] ??= reader.read().then(({ value }) => value));
}
