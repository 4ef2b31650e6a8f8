import { isThenable } from '../core/async';
import type { Awaitable } from '../core/async';
import { ERROR_PREFIX, failedCall, isProgrammatic, toolResult } from '../core/call';
import type { AnsweredCall, CallOutcome, CallRequest, Repair, ToolResult } from '../core/call';
import { Reading } from '../input/reading';
import { capText } from '../result/cap';
import type { ToolEntry } from './entry';
import { invalidInputMessage, shownMessage } from './errors';
import { throughMiddleware } from './middleware';
import { observed } from './observation';
import type { Caller } from './options';
import { CallScope, Interruption } from './scope';
import type { Toolbox } from './toolbox';

/** An input that passed, or the answer to one that did not. */
export type Checked = Reading | AnsweredCall;

const NO_GROUPS: readonly string[] = [];

/** The steps of one call that run the app's code. None throws: each failure becomes an answer. */
export class CallSteps {
  readonly scope: CallScope;
  readonly timeoutMs: number;
  private readonly maxChars: number;
  private repairs: Repair[] = [];

  constructor(
    private readonly toolbox: Toolbox,
    readonly entry: ToolEntry,
    private readonly request: CallRequest,
    caller: Caller,
  ) {
    this.scope = new CallScope(request, caller);
    this.timeoutMs = toolbox.timeoutOf(entry);
    this.maxChars = entry.options.maxResultChars ?? toolbox.maxResultChars;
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
    if (!this.toolbox.options.middleware?.length) return this.invoke(reading);
    const known = { definition: this.entry.definition, json: reading.json };
    return observed(this.scope.ctx, known, () => this.invoke(reading));
  }

  private invoke({ value }: Reading): Awaitable<AnsweredCall> {
    const { entry, scope, toolbox } = this;
    const { block } = this.request;
    const { middleware } = toolbox.options;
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
    const { serialiser, options } = this.toolbox;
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
    return shownMessage(error, this.toolbox.options, this.scope);
  }

  private verdict(reading: Reading): Awaitable<Checked> {
    if (reading.problemCount === 0) return reading;
    this.repairs = [];
    // Bounded by its own limits, and of use only whole, so the cap on results does not apply.
    return invalidInputMessage(reading, this.toolbox.options, this.scope).then((message) =>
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
