import { condition, sleep, workflowInfo } from '@temporalio/workflow';
import { count } from '../../../core';
import { MAX_PAYLOAD_BYTES, payloadBytes, WORKFLOW } from '../protocol';
import { applies } from '../replay/rules';

// Histories replay against these numbers, so a change to any of them needs a rule in ../replay.

// Temporal terminates a run at 50 MiB or 51,200 events, even during a tool. The rest is a margin.
const MAX_BYTES = 40_000_000;
const MAX_EVENTS = 45_000;
// What the history may come to if each activity under way gives the largest result.
const MAX_BYTES_WITH_RESULTS = 50_000_000;
// It also terminates a run whose workflow task schedules more than one gRPC message can hold: 4 MiB.
const MAX_BYTES_IN_FLIGHT = 3_000_000;

/**
 * What an activity is to the conversation. A `step` moves it on, a `background` one does so while
 * the loop goes on, and an `aside` would only be repeated by the next run.
 */
export type Role = 'step' | 'background' | 'aside';

/** Keeps one run of the workflow within Temporal's limits, and says when to continue as new. */
export class Limits {
  /** Once set, no more activities start, and the run ends as soon as the loop returns. */
  isContinuing = false;
  /** A client has found that the run takes no more updates. */
  isRequested = false;
  /** Without progress, the next run would begin where this one did, and so on for ever. */
  hasProgressed = false;
  /** The size of the history once the previous run's state was copied into it. */
  restoredBytes = 0;
  private underWay = 0;
  private bytesInFlight = 0;
  /** The room in the history that is kept for the results of the activities under way. */
  private reservedBytes = 0;
  /** A background activity may last for hours, so its input counts only in the task that sends it. */
  private background = { bytes: 0, taskTime: 0 };

  /** Whether the history has room only for what is under way. */
  get isFull(): boolean {
    const { historySize, historyLength } = workflowInfo();
    return historySize >= MAX_BYTES || historyLength >= MAX_EVENTS;
  }

  /** Whether the run should continue as new at this point. */
  get isDue(): boolean {
    const info = workflowInfo();
    // An app that calls the function from a workflow of its own must not have that one restarted.
    if (info.workflowType !== WORKFLOW || !this.hasProgressed) return false;
    if (this.isFull) return true;
    if (this.underWay > 0) return false;
    // A large transcript makes Temporal suggest it from the start. Waiting until the history has
    // doubled keeps the cost of all the copying linear.
    const isWorthIt =
      info.historySize >= 2 * this.restoredBytes ||
      info.suggestedContinueAsNewReasons?.some((reason) => reason !== 'HISTORY_SIZE_TOO_LARGE');
    return this.isRequested || (info.continueAsNewSuggested && isWorthIt === true);
  }

  /** Commits the run to continuing as new if that is due, and says whether it is committed. */
  decide(): boolean {
    this.isContinuing ||= this.isDue && applies.continueAsNew();
    return this.isContinuing;
  }

  /** Stops the loop, before it starts an activity, if the run should continue as new. */
  throwIfContinuing(): void {
    if (this.decide()) throw new Error('The workflow continues as new.');
  }

  /** Whether there is room to find out early if a call needs approval. Otherwise that waits for its turn. */
  mayProbe(): boolean {
    return !this.isFull || !applies.noProbeWhenFull();
  }

  /** Throws if another turn might not fit in the history. */
  throwIfFull(): void {
    if (!this.isFull) return;
    const { historySize, historyLength } = workflowInfo();
    throw new Error(
      `The workflow's history is full, with ${count(historySize, 'byte')} in ${count(historyLength, 'event')}. Go on in a new conversation, from this one's messages().`,
    );
  }

  /** Starts an activity once its input and its result fit beside those of the activities under way. */
  async admit<T>(input: unknown, role: Role, start: () => Promise<T>): Promise<T> {
    const bytes = payloadBytes(input);
    const reserved = role === 'aside' ? 0 : MAX_PAYLOAD_BYTES;
    const fits = (): boolean =>
      this.bytesInFlight + this.backgroundBytes + bytes <= MAX_BYTES_IN_FLIGHT;
    for (;;) {
      if (!fits() && applies.limitOnBytesInFlight()) {
        await (this.backgroundBytes > 0
          ? sleep(1)
          : condition(() => fits() || this.backgroundBytes > 0));
      } else if (!this.hasRoom(role, bytes) && applies.roomForResults()) {
        await condition(() => this.hasRoom(role, bytes));
      } else break;
      // Those that went first stored their contexts and results, so the history may have filled up.
      if (role === 'step') this.throwIfContinuing();
    }
    // A run cannot end before its background calls have, so one that has waited may find no room at all.
    const isTooLate = workflowInfo().historySize + bytes + reserved > MAX_BYTES_WITH_RESULTS;
    if (role === 'background' && isTooLate && applies.roomForResults()) this.throwIfFull();
    const held = role === 'background' ? 0 : bytes;
    this.background = { bytes: this.backgroundBytes + bytes - held, taskTime: Date.now() };
    this.bytesInFlight += held;
    this.reservedBytes += reserved;
    this.underWay += 1;
    try {
      return await start();
    } finally {
      this.bytesInFlight -= held;
      this.reservedBytes -= reserved;
      this.underWay -= 1;
      this.hasProgressed ||= role !== 'aside';
    }
  }

  // Background calls get less, so that the chat can go on beside them.
  private hasRoom(role: Role, inputBytes: number): boolean {
    if (role === 'aside' || this.reservedBytes === 0) return true;
    const needed = this.reservedBytes + inputBytes + MAX_PAYLOAD_BYTES;
    const most = role === 'step' ? MAX_BYTES_WITH_RESULTS : MAX_BYTES;
    return workflowInfo().historySize + needed <= most;
  }

  // The workflow's clock gives the time at which the task began, which tells tasks apart.
  private get backgroundBytes(): number {
    return this.background.taskTime === Date.now() ? this.background.bytes : 0;
  }
}
