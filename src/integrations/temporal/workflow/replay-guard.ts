import { workflowInfo } from '@temporalio/workflow';

/**
 * Keeps updates out of the one kind of workflow task that Temporal cannot replay.
 *
 * To answer a query, a worker that takes over replays the history, including results that no
 * workflow task has handled yet. The activities that those results lead to are sent with the next
 * task, ahead of any update in it. But a replay handles a task's updates first, and then fails on
 * the order of the commands. So that task must accept no update, and the client sends it again.
 */
export class ReplayGuard {
  private lastStepWasReplayed = false;
  private mayHaveUnsentCommands = false;
  private unsafeTaskTime: number | undefined;

  /** Notes the start and the end of an activity or a timer. */
  watch<T>(step: Promise<T>): Promise<T> {
    const note = (): void => {
      this.lastStepWasReplayed = workflowInfo().unsafe.isReplaying;
      this.mayHaveUnsentCommands = false;
    };
    note();
    step.then(note, note);
    return step;
  }

  /** Notes a query. What this changes affects only validators, which a replay never runs. */
  noteQuery(): void {
    this.mayHaveUnsentCommands ||= this.lastStepWasReplayed;
    this.lastStepWasReplayed = false;
  }

  /** Whether the current workflow task must accept no update. Call it from a validator only. */
  isUnsafeTask(): boolean {
    // The workflow's clock gives the time at which the task began, which tells tasks apart.
    if (this.mayHaveUnsentCommands) this.unsafeTaskTime = Date.now();
    this.mayHaveUnsentCommands = false;
    return this.unsafeTaskTime === Date.now();
  }
}
