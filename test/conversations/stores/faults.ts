import type { ConversationStore } from 'toolhost';

/** A clock that only {@link pass} and {@link ended} move. */
export function useFakeClock() {
  beforeEach(() => jest.useFakeTimers({ doNotFake: ['nextTick', 'setImmediate'] }));
  afterEach(() => jest.useRealTimers());
}

type Around = (name: string, operation: () => Promise<unknown>, args: any[]) => Promise<unknown>;

/** One process's view of a store, with something in the way. */
export function through(store: ConversationStore, around: Around) {
  const methods = Object.entries(store).map(([name, method]) => [
    name,
    (...args: unknown[]) => around(name, () => method(...args), args),
  ]);
  return Object.fromEntries(methods) as ConversationStore;
}

/** A store that a test can cut off. */
export function unreliable(store: ConversationStore) {
  const line = { isDown: false };
  const cut = through(store, (_, operation) =>
    line.isDown ? Promise.reject(new Error('No route.')) : operation(),
  );
  return { line, store: cut };
}

/** Lets time pass in steps, with turns of the event loop in between. */
export async function pass(ms: number, stepMs = 50) {
  for (let passed = 0; passed < ms; passed += stepMs) {
    await jest.advanceTimersByTimeAsync(stepMs);
    await new Promise(setImmediate);
  }
}

/** Lets time pass until `work` settles. */
export async function ended<T>(work: Promise<T>, stepMs = 50) {
  let isOver = false;
  void Promise.allSettled([work]).then(() => (isOver = true));
  for (let steps = 0; steps < 2000; steps++) {
    await pass(stepMs, stepMs);
    if (isOver) return work;
  }
  throw new Error('It never ended.');
}
