import { setImmediate as nextTurn } from 'node:timers/promises';

// No scenario waits longer than a ledger's lease. The SDK's own timeouts are far beyond it.
const LONGEST_WAIT_MS = 5000;
const MAX_IDLE_TURNS = 2000;
const MAX_TIME_MS = 600_000;

class Timer {
  constructor(
    readonly at: number,
    readonly fire: () => void,
  ) {}

  unref() {
    return this;
  }
}

/**
 * Does `work` on a clock that jumps to the next timer whenever nothing else can go on. So a seed
 * always plays out in the same order, a lease lapses at no cost, and a run that hangs is an error.
 */
export async function onVirtualClock(work: () => Promise<void>) {
  const real = { setTimeout, clearTimeout };
  const timers = new Set<Timer>();
  let now = 0;
  Object.assign(globalThis, {
    setTimeout(fire: () => void, ms = 0) {
      const timer = new Timer(now + ms, fire);
      timers.add(timer);
      return timer;
    },
    clearTimeout: (timer: Timer) => timers.delete(timer),
  });
  Object.defineProperty(performance, 'now', { value: () => now, configurable: true });
  try {
    let hasEnded = false;
    const working = work().finally(() => (hasEnded = true));
    working.catch(() => undefined);
    for (let idleTurns = 0; ; idleTurns++) {
      await nextTurn();
      if (hasEnded) return await working;
      if (idleTurns > MAX_IDLE_TURNS || now > MAX_TIME_MS) throw new Error('A run is stuck');
      let next: Timer | undefined;
      for (const timer of timers) if (!next || timer.at < next.at) next = timer;
      if (!next || next.at > now + LONGEST_WAIT_MS) continue;
      timers.delete(next);
      [now, idleTurns] = [next.at, 0];
      next.fire();
    }
  } finally {
    Object.assign(globalThis, real);
    Reflect.deleteProperty(performance, 'now');
  }
}
