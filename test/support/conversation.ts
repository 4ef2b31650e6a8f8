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
