import { unknownOutcome } from '../../core';
import type { AnsweredCall, Call, CallReport, DeferredCall } from '../../core';

/** A background method of this process. It has a `report` once it has ended. */
interface Task {
  report?: AnsweredCall | DeferredCall;
  durationMs?: number;
}

/** The background methods that one process has started for one conversation, by their calls' keys. */
export class BackgroundWork {
  /** The latest progress of each that the loop has not taken yet. */
  readonly progress = new Map<string, string>();
  readonly tasks = new Map<string, Task>();
  private waiters: (() => void)[] = [];

  /** Follows a call whose method has begun. */
  track(call: Call, attempt: Promise<CallReport>, elapsed: () => number): void {
    const task: Task = {};
    this.tasks.set(call.key, task);
    const end = (report?: CallReport): void => {
      const isFinal = report?.status === 'answered' || report?.status === 'deferred';
      task.report = isFinal ? report : unknownOutcome(call.block);
      task.durationMs = elapsed();
      for (const wake of this.waiters.splice(0)) wake();
    };
    attempt.then(end, () => end());
  }

  /** Whether any method is still running. */
  get isBusy(): boolean {
    return [...this.tasks.values()].some((task) => !task.report);
  }

  /** Whether any method has ended, and its result is still held here. */
  get hasResult(): boolean {
    return [...this.tasks.values()].some((task) => task.report);
  }

  /** Resolves when the next method ends. */
  nextEnd(): Promise<void> {
    return new Promise((resolve) => this.waiters.push(resolve));
  }

  /** Resolves when every method has ended. */
  async whenIdle(): Promise<void> {
    while (this.isBusy) await this.nextEnd();
  }
}
