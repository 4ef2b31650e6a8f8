import { ERROR_PREFIX, failedCall, isProgrammatic, isThenable, toolResult } from '../core';
import type {
  AnsweredCall,
  Awaitable,
  Caller,
  CallOutcome,
  CallRequest,
  Repair,
  ToolResult,
} from '../core';
import { Reading } from '../input';
import { capText } from '../output';
import type { RegisteredTool } from '../tools';
import { invalidInputMessage, shownMessage } from './errors';
import { throughMiddleware } from './middleware';
import { observed } from './observation';
import { CallLifetime, Interruption } from './lifetime';
import type { HostRuntime } from './runtime';

/** An input that passed, or the answer to one that did not. */
export type Checked = Reading | AnsweredCall;

const NO_GROUPS: readonly string[] = [];

/** The steps of one call that run the app's code. None throws: each failure becomes an answer. */
export class CallSteps {
  readonly scope: CallLifetime;
  readonly timeoutMs: number;
  private readonly maxChars: number;
  private repairs: Repair[] = [];

  constructor(
    private readonly runtime: HostRuntime,
    readonly entry: RegisteredTool,
    private readonly request: CallRequest,
    caller: Caller,
  ) {
    this.scope = new CallLifetime(request, caller);
    this.timeoutMs = runtime.timeoutOf(entry);
    this.maxChars = entry.options.maxResultChars ?? runtime.maxResultChars;
  }

  /** Limits, repair, check, and build the arguments. */
  check(input: unknown, mayRepair: boolean): Awaitable<Checked> {
    const { entry, scope } = this;
    const reading = new Reading(entry.definition.name, mayRepair);
    this.repairs = reading.repairs;
    try {
      const target = entry.createTarget?.(scope.ctx.context);
      const work = isThenable(target)
        ? target.then((resolved) => entry.input.read(input, reading, resolved as object))
        : entry.input.read(input, reading, target);
      if (!isThenable(work)) return this.verdict(reading);
      return scope.wait(work, this.timeoutMs).then(
        () => this.verdict(reading),
        (error: unknown) => this.notRun(error),
      );
    } catch (error) {
      return this.notRun(error);
    }
  }

  /** Whether the tool wants approval for this input; an answer if it cannot say. */
  async needsApproval(reading: Reading): Promise<boolean | AnsweredCall> {
    const { needsApproval } = this.entry.options;
    try {
      const answer =
        typeof needsApproval === 'function'
          ? needsApproval(reading.value, this.scope.ctx)
          : needsApproval;
      return (
        (isThenable(answer) ? await this.scope.wait(answer, this.timeoutMs) : answer) !== false
      );
    } catch (error) {
      return this.notRun(error);
    }
  }

  /** Middleware, the method, then serialise and cap. */
  run(reading: Reading): Awaitable<AnsweredCall> {
    if (!this.runtime.options.middleware?.length) return this.invoke(reading);
    const known = { definition: this.entry.definition, json: reading.json };
    return observed(this.scope.ctx, known, () => this.invoke(reading));
  }

  private invoke({ value }: Reading): Awaitable<AnsweredCall> {
    const { entry, scope, runtime } = this;
    const { block } = this.request;
    const { middleware } = runtime.options;
    if (scope.isOver) return this.notRun(new Interruption('aborted'));
    try {
      const method = (): unknown => entry.invoke(value, scope.ctx, block);
      const call = { id: block.id, name: block.name, input: value, ctx: scope.ctx };
      const returned = middleware?.length
        ? throughMiddleware(middleware, call, method, entry.options.idempotent === true, scope)
        : method();
      if (!isThenable(returned)) return this.answer(returned);
      return scope.wait(returned, this.timeoutMs).then(
        (settled) => this.answer(settled),
        (error: unknown) => this.threw(error),
      );
    } catch (error) {
      return this.threw(error);
    }
  }

  /** A returned value as Claude would get it. */
  content(value: unknown): ToolResult['content'] {
    const { serialiser, options } = this.runtime;
    return serialiser.content(value, {
      maxChars: this.maxChars,
      returns: this.entry.options.returns,
      groups: () => options.resultGroups?.(this.scope.ctx.context) ?? NO_GROUPS,
      textOnly: isProgrammatic(this.request.block),
    });
  }

  /** An error result, within the cap. */
  fail(outcome: Exclude<CallOutcome, 'ok'>, message: string): AnsweredCall {
    const text = capText(message, this.maxChars - ERROR_PREFIX.length);
    return failedCall(this.request.block, outcome, text, this.repairs);
  }

  /** The answer when the app's code failed before the method began. */
  async notRun(error: unknown): Promise<AnsweredCall> {
    if (error instanceof Interruption)
      return this.interrupted(error, 'before it began, and did not run.');
    return this.fail('error', `The call did not run: ${await this.show(error)}`);
  }

  /** Hands an error to `onError`, and gives what Claude may be told of it. */
  show(error: unknown): Promise<string> {
    return shownMessage(error, this.runtime.options, this.scope);
  }

  private verdict(reading: Reading): Awaitable<Checked> {
    if (reading.problemCount === 0) return reading;
    this.repairs = [];
    // Bounded by its own limits, and of use only whole, so the cap on results does not apply.
    return invalidInputMessage(reading, this.runtime.options, this.scope).then((message) =>
      failedCall(this.request.block, 'invalid', message),
    );
  }

  private answer(value: unknown): Awaitable<AnsweredCall> {
    try {
      const result = toolResult(this.request.block, this.content(value), false);
      return { status: 'answered', result, outcome: 'ok', repairs: this.repairs };
    } catch (error) {
      return this.show(error).then((cause) =>
        this.fail('error', `The tool did run, but its result could not be sent: ${cause}`),
      );
    }
  }

  private async threw(error: unknown): Promise<AnsweredCall> {
    if (error instanceof Interruption)
      return this.interrupted(error, 'while it ran. It may have taken effect.');
    return this.fail('error', await this.show(error));
  }

  private interrupted({ outcome }: Interruption, when: string): AnsweredCall {
    const what = outcome === 'timeout' ? `timed out after ${this.timeoutMs} ms` : 'was aborted';
    return failedCall(this.request.block, outcome, `The call ${what} ${when}`, this.repairs);
  }
}
