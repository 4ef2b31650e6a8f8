import { userMessage } from 'toolhost';

/** The parameters of a conversation's first request. */
export function ask(text = 'Hello') {
  return { model: 'claude-sonnet-5-6', max_tokens: 1024, messages: [userMessage(text)] };
}

/** A value as it comes back from a store. */
export function stored<T>(value: T): T {
  return JSON.parse(JSON.stringify(value));
}

export function sleep(ms: number) {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/** What a promise rejects with. */
export function rejection(promise: Promise<unknown>): Promise<any> {
  return promise.then(
    (value) => Promise.reject(new Error(`Expected a rejection, but got ${JSON.stringify(value)}`)),
    (error) => error,
  );
}

/** A request, or a part of one, without cache marks. A lone marked text block is its text again. */
export function unmarked(value: unknown): any {
  return JSON.parse(JSON.stringify(value), (_, child) => {
    const [only, second] = Array.isArray(child) ? child : [];
    if (only?.type === 'text' && only.cache_control && !second) return only.text;
    if (Array.isArray(child)) for (const part of child) delete part?.cache_control;
    return child;
  });
}
