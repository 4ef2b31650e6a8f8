import { condition, patched, workflowInfo } from '@temporalio/workflow';
import { count } from '../../../core';
import { payloadBytes, WORKFLOW } from '../protocol';

// Stored histories replay against these numbers, so a change to any of them needs a new patch.

// Temporal terminates a run at 50 MiB or 51,200 events, even during a tool. The rest is a margin.
const MAX_BYTES = 40_000_000;
const MAX_EVENTS = 45_000;
// It also terminates a run whose workflow task schedules more than one gRPC message can hold: 4 MiB.
const MAX_BYTES_IN_FLIGHT = 3_000_000;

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
  private bytesInFlight = 0;

  /** Whether the run should continue as new at this point. */
  get isDue(): boolean {
    const info = workflowInfo();
    // An app that calls the function from a workflow of its own must not have that one restarted.
    if (info.workflowType !== WORKFLOW || !this.hasProgressed) return false;
    if (isFull()) return true;
    if (this.bytesInFlight > 0) return false;
    // A large transcript makes Temporal suggest it from the start. Waiting until the history has
    // doubled keeps the cost of all the copying linear.
    const isWorthIt =
      info.historySize >= 2 * this.restoredBytes ||
      info.suggestedContinueAsNewReasons?.some((reason) => reason !== 'HISTORY_SIZE_TOO_LARGE');
    return this.isRequested || (info.continueAsNewSuggested && isWorthIt === true);
  }

  /** Commits the run to continuing as new if that is due, and says whether it is committed. */
  decide(): boolean {
    this.isContinuing ||= this.isDue && patched('toolhost.continue-as-new');
    return this.isContinuing;
  }

  /** Stops the loop, before it starts an activity, if the run should continue as new. */
  throwIfContinuing(): void {
    if (this.decide()) throw new Error('The workflow continues as new.');
  }

  /** Throws if another turn might not fit in the history. */
  throwIfFull(): void {
    if (!isFull()) return;
    const { historySize, historyLength } = workflowInfo();
    throw new Error(
      `The workflow's history is full, with ${count(historySize, 'byte')} in ${count(historyLength, 'event')}. Go on in a new conversation, from this one's messages().`,
    );
  }

  /** Starts an activity once its input fits beside those of the activities under way. */
  async admit<T>(input: unknown, start: () => Promise<T>): Promise<T> {
    const bytes = payloadBytes(input);
    const fits = (): boolean => this.bytesInFlight + bytes <= MAX_BYTES_IN_FLIGHT;
    while (!fits() && patched('toolhost.bytes-in-flight')) await condition(fits);
    this.bytesInFlight += bytes;
    try {
      return await start();
    } finally {
      this.bytesInFlight -= bytes;
      this.hasProgressed = true;
    }
  }
}

function isFull(): boolean {
  const { historySize, historyLength } = workflowInfo();
  return historySize >= MAX_BYTES || historyLength >= MAX_EVENTS;
}
