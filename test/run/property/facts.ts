import type { Features, PlannedCall } from './plan';

/** How often the scenarios have reached each case. */
export const reached = new Map<string, number>();

export function tally(what: string) {
  reached.set(what, (reached.get(what) ?? 0) + 1);
}

/** All that has become of one call, as seen from outside the library. */
export class CallFacts {
  /** It was in a result's `pending`, under this id and with this input. */
  question?: { id: string; input: Record<string, unknown> };
  /** The input of its last `approval` event. A run that fails has no `pending`. */
  asked?: object;
  /** The input that it was last decided on. */
  shown?: object;
  wasApproved = false;
  /** It was refused, its tool changed, or a crash caught it between its claim and its method. */
  isExcused = false;
  /** It has an approval that nothing has withdrawn or lost. */
  mustRun = false;
  runs = 0;
  /** How often `onCall` was told of it. */
  audits = 0;
  /** The app was told of its result, by a process that lived. */
  hasSucceeded = false;
  /** It was in a result's `running`. */
  wasOpen = false;
  /** Code made it, so its result can hold only text. */
  isFromCode = false;
  /** A request has shown Claude the call. */
  wasInView = false;
  /** It was deferred under this id. `isKnown` says that the conversation's own state has it as begun. */
  job?: { id: string; isKnown: boolean; report?: string | Error; isDue?: boolean };
  /** The last final result that Claude was sent. */
  answer?: string;

  constructor(
    /** It is in the call's input and in its result, since ids are reused. */
    readonly n: number,
    readonly plan: PlannedCall,
    /** It came before a `fallback` block, or its reply did not stop for tools. */
    readonly isVoid: boolean,
  ) {}

  get isIdempotent() {
    return this.plan.name === 'pay_again';
  }

  excuse() {
    this.isExcused = true;
    this.mustRun = false;
  }
}

/** All that has happened in one user's conversation. */
export class Facts {
  readonly calls = new Map<number, CallFacts>();
  /** The user's messages that a living process took, and those that Claude has replied to. */
  readonly sent: string[] = [];
  readonly read = new Set<string>();
  /** Broken promises. They are not thrown, since the loop would take that for a failing tool or API. */
  readonly violations: string[] = [];
  hasCrashed = false;
  hasLedgerFailed = false;
  hasDuplicate = false;
  wasSummarised = false;
  /** The API turns against the history, which has files and a container for that. */
  isHostile = false;
  /** As JSON, each part of the history that a stored state has left out of its requests. */
  readonly leftOut = new Set<string>();

  constructor(
    readonly user: number,
    public about: Features,
    /** The tools that are enabled for this user. */
    readonly tools: Set<string>,
  ) {}

  add(plan: PlannedCall, isVoid: boolean) {
    const call = new CallFacts(this.user * 1000 + this.calls.size, plan, isVoid);
    this.calls.set(call.n, call);
    return call;
  }

  /** The call that has this input. A `wait` has none. */
  callWith(input: any) {
    return this.calls.get(Number(input.n));
  }

  require(holds: unknown, violation: string, call?: CallFacts) {
    if (!holds) this.violations.push(call ? `${violation}: ${JSON.stringify(call)}` : violation);
  }
}
