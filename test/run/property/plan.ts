// A scenario is plain data, drawn from its seed alone. fast-check takes longer to draw one than the
// loop takes to play it.

class Dice {
  constructor(private state: number) {}

  /** A whole number from 0 to `limit - 1`. */
  below(limit: number) {
    this.state = (this.state + 0x9e3779b9) | 0;
    let bits = Math.imul(this.state ^ (this.state >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) % limit;
  }

  oneIn(count: number) {
    return this.below(count) === 0;
  }

  /** One of the keys, each as often as its weight says. */
  pick<K extends string>(weights: Record<K, number>) {
    let total = 0;
    for (const key in weights) total += weights[key];
    let left = this.below(total);
    for (const key in weights) if ((left -= weights[key]) < 0) return key;
    throw new RangeError('No key has a weight.');
  }

  list<T>(least: number, most: number, item: () => T) {
    return Array.from({ length: least + this.below(most - least + 1) }, item);
  }
}

/** What one scenario is about. Each feature is left out of many, so that it cannot mask the others. */
function features(dice: Dice, seed: number) {
  const refreshes = dice.oneIn(3);
  return {
    stream: dice.oneIn(2),
    concurrency: Number(dice.pick({ 1: 1, 2: 1, 10: 1 })),
    isAsync: dice.oneIn(2),
    reusesIds: dice.oneIn(3),
    /** Claude mostly makes valid calls, so that the conversation gets further. */
    isSmooth: dice.oneIn(2),
    deploys: refreshes || dice.oneIn(3),
    compacts: dice.oneIn(3),
    refreshes,
    caches: dice.oneIn(4),
    hasLedger: !dice.oneIn(5),
    /** A long result is over the cap, so it is kept. It takes no throw, which would change every seed. */
    keeps: seed % 5 === 0,
  };
}

function call(dice: Dice, { isAsync, isSmooth, reusesIds }: Features) {
  const on = isAsync ? 1 : 0;
  return {
    name: dice.pick({
      work: 6,
      pay: 8,
      look: 2,
      alone: 2,
      pay_alone: 2,
      pay_again: 7,
      hang: 2,
      missing: 1,
      finish: 1,
      slow: 16 * on,
      pay_slow: 3 * on,
      wait: 14 * on,
    }),
    id: reusesIds ? dice.pick({ a: 3, b: 2, c: 1, '': 1 }) : '',
    isValid: !dice.oneIn(isSmooth ? 30 : 8),
    does: dice.pick({ return: 10, 'return much': 5, throw: 1, defer: 1 + 7 * on }),
    /** How long the method takes or Claude waits, where a request takes 1 ms. */
    ms: Number(dice.pick({ 0: 3, 1: 3, 3: 2, 20: 2 })),
  };
}

function turn(dice: Dice, about: Features) {
  return {
    fault: dice.pick({ none: 24, 401: 1, 529: 1, stream: 1, overflow: about.compacts ? 5 : 1 }),
    stop: dice.pick({
      tool_use: about.isSmooth ? 300 : 22,
      end_turn: 2,
      stop_sequence: 1,
      max_tokens: 9,
      pause_turn: 1,
      refusal: 3,
      schema_enforcement_failed: 1,
      compaction: 1,
      model_context_window_exceeded: 1,
      novel: 1,
    }),
    calls: dice.list(about.isSmooth ? 1 : 0, 4, () => call(dice, about)),
    text: dice.pick({ '': 1, ' ': 1, 'Working 🎉': 1 }),
    thinks: dice.oneIn(2),
    /** Another model made the same calls first, and then refused. */
    fallsBack: dice.oneIn(10),
    serverCall: dice.pick({ none: about.isSmooth ? 30 : 6, web_search: 1, code_execution: 1 }),
    finishesServerCall: !dice.oneIn(4),
    /** Its usage is past the point at which the history is summarised. */
    isLarge: dice.oneIn(2),
  };
}

/** A process is aborted or killed, or a service fails it, on its nth visit to a place. */
function mishap(dice: Dice, { compacts, refreshes, hasLedger, isAsync }: Features) {
  const inLedger = hasLedger ? 6 : 0;
  const inCompaction = compacts ? 8 : 0;
  const at = dice.pick({
    event: 4,
    'before save': hasLedger ? 5 : 20,
    'after save': 2,
    'before claim': inLedger,
    'after claim': inLedger,
    'before finish': inLedger,
    method: 5,
    'background method': isAsync ? 8 : 0,
    request: 3,
    summary: inCompaction,
    'save of a summary': 3 * inCompaction,
    'save of a refresh': refreshes ? 8 : 0,
  });
  const canFail = /save|claim|finish/.test(at);
  const kind = dice.pick({
    abort: at === 'event' ? 4 : 2,
    crash: 2,
    failure: canFail ? 2 : 0,
  });
  const most = at === 'event' ? 24 : at.endsWith('save') ? 5 : at === 'request' ? 2 : 1;
  return { kind, at, nth: 1 + dice.below(most) };
}

function step(dice: Dice, about: Features) {
  const deploy = { first: 2, unguarded: 1, 'new field': 1, 'tools gone': 1 };
  return {
    decisions: dice.list(4, 4, () =>
      dice.pick({ yes: 2, signed: 2, no: 1, none: about.isAsync ? 3 : 1 }),
    ),
    /** Every earlier decision and result arrives again. */
    repeats: dice.oneIn(3),
    /** Whether each deferred call's job reports now. */
    results: dice.list(2, 2, () => dice.pick({ value: 3, error: 1, none: 3 })),
    message: dice.pick({ none: 3, decline: 2, keep: about.isAsync ? 4 : 0 }),
    /** A host with no ledger can take no decision later. */
    approvesInline: !about.hasLedger || dice.oneIn(8),
    /** The same decisions, or their opposites, also arrive at a second process. */
    duplicate: about.hasLedger ? dice.pick({ none: 2, same: 1, opposite: 1 }) : 'none',
    deploy: about.deploys ? dice.pick(deploy) : 'first',
    maxTurns: 1 + dice.below(3),
    mishap: dice.oneIn(3) ? undefined : mishap(dice, about),
  };
}

function conversation(dice: Dice, about: Features) {
  const summary = { text: 8, empty: 1, cut: 1, call: 1, error: 1, overflow: 2 };
  return {
    turns: dice.list(1, 6, () => turn(dice, about)),
    summaries: dice.list(3, 3, () => dice.pick(summary)),
    steps: dice.list(2, 5, () => step(dice, about)),
  };
}

/** What Claude replies, and what the app and its machines do, for one user or for two at once. */
export function scenarioOf(seed: number) {
  const dice = new Dice(Math.imul(seed, 0x2c1b3c6d));
  const about = features(dice, seed);
  const users = dice.oneIn(12) ? 2 : 1;
  return { about, conversations: dice.list(users, users, () => conversation(dice, about)) };
}

/** How the API turns against one user's history. It has dice of its own, so the rest of a seed stays the same. */
export function hostilityOf(seed: number, user: number) {
  const dice = new Dice(Math.imul(seed, 0x51ed270b) + user);
  return {
    against: dice.pick({ file: 2, signature: 2, container: 2, id: 2, content: 4, nothing: 2 }),
    atRequest: 1 + dice.below(6),
    names: dice.pick({ details: 1, message: 1, none: 2 }),
    /** It gives a 400, and not a refusal or a 500. */
    isHard: dice.oneIn(2),
    pick: dice.below(1000),
  };
}

export type HostilePlan = ReturnType<typeof hostilityOf>;
export type Features = ReturnType<typeof features>;
export type Plan = ReturnType<typeof conversation>;
export type Turn = ReturnType<typeof turn>;
export type PlannedCall = ReturnType<typeof call>;
export type Step = ReturnType<typeof step>;
export type Place = ReturnType<typeof mishap>['at'];
