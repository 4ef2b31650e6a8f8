import type Anthropic from '@anthropic-ai/sdk';
import { addToTotal, addUsage, idOf, noUsage, RunError, transition } from '../core';
import type { AnsweredCall, Call, CallRecord, LoopState, RunResult } from '../core';
import { withInterrupted } from './background/interrupted';
import { pendingCalls, runningCalls, withEvent } from './background/open-calls';
import { BackgroundWork } from './background/work';
import { currentMessages } from './history/sent/current';
import { answeredMessages } from './history/messages';
import { withoutThinking } from './history/sent/omissions';
import type { Ports, Reply, Request } from './ports';
import { writeState } from './state/stored-state';

/** How a run ended. */
export type Ending = Pick<RunResult, 'status' | 'reason' | 'output'>;

/** One `run` or `resume`: the conversation as it stands, and what this run has added to it. */
export class ActiveRun {
  readonly work: BackgroundWork;
  readonly records: CallRecord[] = [];
  /** How many replies this run has had. A summary is not one. */
  turns = 0;
  /** How often the history was shortened since the last reply, because a request did not fit. */
  recoveries = 0;
  /** A summary has failed since the last reply. */
  hasSummaryFailed = false;
  /** Calls that wait for a decision were kept open, so that Claude could be told a late result. */
  hasKeptPending = false;
  /** This run's last reply, as it came. */
  reply: Anthropic.Message | undefined;
  /** The run began with a message that Claude had not seen. */
  private readonly hasNewMessage: boolean;
  private usage = noUsage();
  private saved: LoopState | undefined;

  constructor(
    public state: LoopState,
    readonly ports: Ports,
  ) {
    this.work = ports.work ?? new BackgroundWork();
    this.hasNewMessage = state.queued !== undefined;
  }

  /** Sends one request, and counts its tokens. */
  async send(request: Request, purpose: 'reply' | 'summary'): Promise<Reply> {
    this.throwIfAborted();
    const count = (usage: Anthropic.Usage): void => {
      this.usage = addUsage(this.usage, usage);
      this.state = { ...this.state, usage: addToTotal(this.state.usage, usage) };
    };
    const { principal } = this.state;
    const reply = await this.ports.ask(request, purpose, { principal, addUnfinished: count });
    count(reply.message.usage);
    return reply;
  }

  /** How many more replies `maxTurns` allows. */
  get turnsLeft(): number {
    const { maxTurns, countsEarlierTurns } = this.ports;
    return maxTurns - (countsEarlierTurns ? (this.state.turns ?? 0) : this.turns);
  }

  /** Gives an open call the answer that the pipeline made for it. */
  record(call: Call, { result, outcome, repairs }: AnsweredCall, durationMs = 0): void {
    const { name, input } = call.block;
    const id = idOf(call);
    const event = { type: 'answer', result } as const;
    this.state = withEvent(this.state, call, event);
    this.expectResult(transition(call, event));
    this.records.push({ id, name, input, repairs, outcome, durationMs });
    this.ports.emit?.({ type: 'tool_result', id, name, outcome, result });
  }

  /** Keeps a call that may take effect although it is answered, so that Claude can be told its real result. */
  expectResult(call: Call): void {
    if (!this.ports.traits(call.block.name).readOnly)
      this.state = withInterrupted(this.state, call);
  }

  /** Gives an open call an answer that the audit hook has not heard of. */
  async answer(call: Call, answer: AnsweredCall): Promise<void> {
    this.record(call, answer);
    await this.ports.report?.({ call, conversationId: this.state.id }, answer);
  }

  /** Stores the state, unless it is stored already. */
  async save(): Promise<void> {
    if (!this.ports.save || this.state === this.saved) return;
    const next = { ...this.state, revision: this.state.revision + 1 };
    // The revision counts only once it is stored, or the loser of a lock could overwrite the winner.
    await this.ports.save(next);
    this.state = this.saved = next;
  }

  throwIfAborted(): void {
    if (this.ports.signal?.aborted) throw this.ports.signal.reason;
  }

  /** What the caller gets when the run ends. */
  result(ending: Ending): RunResult {
    const { state } = this;
    const message = (this.reply ?? state.lastReply) as Anthropic.Message;
    // An earlier answer must not pass for one to a message that Claude has not been asked about.
    const isUnanswered = !this.reply && (this.hasNewMessage || ending.reason === 'token_limit');
    // From the reply itself, since a blank block that the history drops may part two words.
    const said = state.lastReply?.content.length && !isUnanswered ? message.content : [];
    return {
      text: said.map((block) => (block.type === 'text' ? block.text : '')).join(''),
      message,
      messages: (state.calls.length > 0 ? currentMessages : answeredMessages)(forOwnLoop(state)),
      usage: this.usage,
      calls: this.records,
      pending: pendingCalls(state),
      running: runningCalls(state),
      state: this.handOut(),
      ...ending,
    };
  }

  /** What the caller gets when the run fails. */
  error(cause: unknown): RunError {
    const soFar = { usage: this.usage, calls: this.records };
    return new RunError(cause, answeredMessages(forOwnLoop(this.state)), this.handOut(), soFar);
  }

  private handOut(): RunResult['state'] {
    return writeState({ ...this.state, revision: this.state.revision + 1 });
  }
}

// The app's own requests lack the query tool, so the API would refuse thinking that was signed with it.
function forOwnLoop(state: LoopState): LoopState {
  return state.queryTool === undefined ? state : withoutThinking(state);
}
