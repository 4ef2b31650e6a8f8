import type Anthropic from '@anthropic-ai/sdk';
import { RunError } from '../core';
import type { Call, CallRecord, RunResult, RunState, RunStatus, LoopState } from '../core';
import { applyReply } from './state/apply-reply';
import { Scheduler } from './scheduler';
import { writeState } from './state/stored-state';
import {
  answeredMessages,
  closeCalls,
  deliverQueued,
  pendingCalls,
  resultOf,
} from './history/messages';
import type { Ports } from './ports';
import { requestOf } from './history/request';
import { dropOpenServerCalls } from './history/server-calls';
import { addUsage, noUsage } from './state/usage';

/** The one loop. It goes on from `state` until it is someone else's turn, and rejects only with `RunError`. */
export function drive(state: LoopState, ports: Ports): Promise<RunResult> {
  return new Driver(state, ports).run();
}

class Driver {
  private readonly records: CallRecord[] = [];
  private usage = noUsage();
  private turns = 0;
  private reply: Anthropic.Message | undefined;

  constructor(
    private state: LoopState,
    private readonly ports: Ports,
  ) {}

  async run(): Promise<RunResult> {
    try {
      return this.result(await this.converse());
    } catch (cause) {
      throw new RunError(cause, answeredMessages(this.state), this.handOut());
    }
  }

  private async converse(): Promise<RunStatus> {
    for (;;) {
      if (this.state.calls.length > 0) await this.answerCalls();
      if (this.state.calls.length > 0) return 'needs_approval';
      this.state = deliverQueued(this.state);
      const { ended } = this.state;
      if (ended) {
        this.state = dropOpenServerCalls(this.state);
        return ended;
      }
      if (this.turns >= this.ports.maxTurns) return 'max_turns';
      await this.ask();
    }
  }

  private async ask(): Promise<void> {
    this.throwIfAborted();
    const reply = await this.ports.ask(requestOf(this.state));
    this.state = applyReply(this.state, reply);
    this.turns += 1;
    this.reply = reply.message;
    this.usage = addUsage(this.usage, reply.message.usage);
    this.ports.emit?.({ type: 'message', message: reply.message });
  }

  private async answerCalls(): Promise<void> {
    const before = this.state.calls;
    const resumed = this.turns === 0;
    const checkpoint = this.ports.save && ((calls: Call[]) => this.save({ ...this.state, calls }));
    const batch = new Scheduler(before, this.ports, { canWait: true, resumed, checkpoint });
    for (const [at, call] of before.entries()) {
      if (resumed || call.stage !== 'answered') continue;
      batch.announce(at);
      batch.answer(at, { result: call.result, outcome: 'invalid', repairs: [] });
    }
    try {
      await batch.run();
    } finally {
      this.state = { ...this.state, calls: batch.calls };
    }

    // An abort answers the calls that it kept from starting, unless a decision hangs on them.
    const isAwaited = batch.calls.some(
      ({ stage, reviewedInput }) => stage !== 'answered' && (resumed || reviewedInput),
    );
    if (this.ports.signal?.aborted && !isAwaited) {
      batch.calls.forEach(
        (call, at) =>
          call.stage === 'answered' ||
          batch.answer(at, { result: resultOf(call), outcome: 'aborted', repairs: [] }),
      );
    }
    this.records.push(...batch.records.filter((record) => record !== undefined));
    const state = { ...this.state, calls: batch.calls };
    await this.save(
      state.calls.every(({ stage }) => stage === 'answered') ? closeCalls(state) : state,
    );
    this.throwIfAborted();
  }

  private async save(state: LoopState): Promise<void> {
    this.state = state;
    if (!this.ports.save) return;
    // The revision counts only once it is stored, or the loser of a lock could overwrite the winner.
    await this.ports.save(this.handOut());
    this.state = { ...state, revision: state.revision + 1 };
  }

  private handOut(): RunState {
    return writeState({ ...this.state, revision: this.state.revision + 1 });
  }

  private throwIfAborted(): void {
    if (this.ports.signal?.aborted) throw this.ports.signal.reason;
  }

  private result(status: RunStatus): RunResult {
    const { lastReply, messages } = this.state;
    const message = (this.reply ?? lastReply) as Anthropic.Message;
    // From the reply itself, since a blank block that the history drops may part two words.
    const said = lastReply?.content.length ? message.content : [];
    return {
      status,
      text: said.map((block) => (block.type === 'text' ? block.text : '')).join(''),
      message,
      messages: status === 'needs_approval' ? [...messages] : answeredMessages(this.state),
      usage: this.usage,
      calls: this.records,
      pending: pendingCalls(this.state),
      state: this.handOut(),
    };
  }
}
