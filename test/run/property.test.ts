import assert from 'node:assert/strict';
import fc from 'fast-check';
import { memoryLedger, Param, RunError, Tool, ToolHost } from 'toolhost';
import type { RunResult, RunState, ToolContext } from 'toolhost';
import { checkRequest, fakeClaude, reply } from 'toolhost/testing';
import { ask, stored } from '../support/conversation';
import { play, scenario } from './scenarios';
import type { Scenario, Step } from './scenarios';

class Amount {
  @Param() amount!: number;
}

/** Every body that began, by call id. It is the context, so one host serves all scenarios. */
type Effects = { id: string; name: string; approved: boolean }[];

async function effect({ context, toolUseId, toolName, approval }: ToolContext<Effects>) {
  context.push({ id: toolUseId, name: toolName, approved: approval?.approved === true });
  await new Promise((resolve) => setImmediate(resolve));
  return `result of ${toolUseId}`;
}

const tool = (options: object) => Tool({ description: 'A tool.', input: Amount, ...options });
class Tools {
  @tool({}) work(_: Amount, ctx: ToolContext<Effects>) {
    return effect(ctx);
  }
  @tool({ readOnly: true }) look(_: Amount, ctx: ToolContext<Effects>) {
    return effect(ctx);
  }
  @tool({ sequential: true }) alone(_: Amount, ctx: ToolContext<Effects>) {
    return effect(ctx);
  }
  @tool({ needsApproval: async () => true }) pay(_: Amount, ctx: ToolContext<Effects>) {
    return effect(ctx);
  }
  @tool({ needsApproval: true, sequential: true }) payAlone(_: Amount, ctx: ToolContext<Effects>) {
    return effect(ctx);
  }
  @tool({}) fail() {
    throw new Error('Failed');
  }
  @tool({ timeoutMs: 1 }) hang() {
    return new Promise(() => undefined);
  }
}

const ledger = memoryLedger();
const hosts = new Map(
  [1, 2, 10].map((concurrency) => [
    concurrency,
    new ToolHost<Effects>([Tools], { concurrency, ledger }),
  ]),
);
const seen = new Map<string, number>();
const tally = (what: string) => seen.set(what, (seen.get(what) ?? 0) + 1);

function assertValid(messages: readonly unknown[], container: unknown = 'box') {
  assert.deepEqual(
    checkRequest({
      ...ask(),
      container,
      messages: [...messages, { role: 'user', content: 'Next' }],
    }).join(),
    '',
  );
}

class Conversation {
  readonly effects: Effects = [];
  /** Results that the app was told of, and that must reach the history. */
  readonly finished = new Set<string>();
  readonly claude;
  state: RunState | undefined;
  private pending: string[] = [];
  private readonly host;

  constructor(private readonly plan: Scenario) {
    const turns = plan.turns.map((turn) => (request: unknown) => play(turn, request));
    this.claude = fakeClaude([...turns, ...Array.from({ length: 30 }, () => () => reply('Done.'))]);
    this.host = hosts.get(plan.concurrency)!;
  }

  async take(step: Step) {
    const decisions = Object.fromEntries(
      this.pending.flatMap((id, at) =>
        step.decisions[at] === undefined ? [] : [[id, step.decisions[at]]],
      ),
    );
    const duplicate =
      step.duplicate &&
      this.pending.length > 0 &&
      this.duplicate(decisions, step.duplicate === 'opposite');
    const controller = new AbortController();
    const told = new Set<string>();
    let [events, saves] = [0, 0];
    let lastStored = this.state;
    let crash!: (state: RunState) => void;
    const crashed = new Promise<RunState>((resolve) => (crash = resolve));
    const options = {
      context: this.effects,
      maxTurns: step.maxTurns,
      signal: controller.signal,
      approve: step.approvesInline ? () => step.decisions[0] !== false : undefined,
      onEvent(event: any) {
        if (event.type === 'tool_result') tally(event.outcome);
        if (event.outcome === 'ok') told.add(event.id);
        if (step.mishap === 'abort' && ++events === step.mishapAt * 2) controller.abort();
      },
      onState(state: RunState) {
        const isMishap = ++saves === step.mishapAt;
        if (isMishap && step.mishap === 'store fails') throw new Error('Store is down');
        if (!isMishap || step.mishap !== 'crash before storing' || !lastStored)
          lastStored = stored(state);
        if (!isMishap || !step.mishap?.startsWith('crash')) return undefined;
        crash(lastStored);
        return new Promise(() => undefined);
      },
    };
    const next = step.message ? { message: 'And then?', pending: 'decline' as const } : {};
    const running = this.state
      ? this.host.resume(this.claude.client, stored(this.state), { ...options, ...next, decisions })
      : this.host.run(this.claude.client, { ...ask(), stream: this.plan.stream }, options);
    const ending = await Promise.race([this.settled(running), crashed]);
    await duplicate;

    const didCrash = 'revision' in ending;
    if (didCrash) tally('crash');
    else for (const id of told) this.finished.add(id);
    this.state = didCrash ? ending : ending.state;
    this.pending = 'pending' in ending ? ending.pending.map(({ id }) => id) : [];
  }

  /** Ends the conversation in good order, and gives its history. */
  async finish() {
    const options = { context: this.effects, approve: () => true };
    return (
      await this.host.resume(fakeClaude([reply('Bye.')]).client, stored(this.state!), {
        ...options,
        message: 'Bye',
      })
    ).messages;
  }

  private duplicate(decisions: object, opposite: boolean) {
    tally('duplicate');
    const flipped = Object.fromEntries(
      Object.entries(decisions).map(([id, decision]) => [id, !decision]),
    );
    const options = { context: this.effects, decisions: opposite ? flipped : { ...decisions } };
    return this.settled(
      this.host.resume(fakeClaude([reply('Twice.')]).client, stored(this.state!), options),
    );
  }

  private async settled(running: Promise<RunResult>) {
    const ending: RunResult | RunError = await running.catch((error) => {
      // A 400 is the scripted API refusing a request, thinking signatures included.
      if (!(error instanceof RunError) || (error.cause as any)?.status === 400) throw error;
      return error;
    });
    const status = 'status' in ending ? ending.status : 'RunError';
    tally(status);
    if (status !== 'needs_approval') assertValid(ending.messages);
    return ending;
  }
}

test('whatever happens, each request is valid, no result is lost, and no call runs twice', async () => {
  const property = fc.asyncProperty(scenario, async (plan) => {
    const conversation = new Conversation(plan);
    for (const step of plan.steps) await conversation.take(step);
    const history = JSON.stringify(await conversation.finish());
    const { claude, effects, finished } = conversation;

    for (const request of claude.requests) assert.equal(checkRequest(request).join(), '');
    for (const id of finished)
      assert.ok(history.includes(`result of ${id}`), `The result of ${id} was lost`);
    assert.equal(new Set(effects.map(({ id }) => id)).size, effects.length, 'A call ran twice');
    assert.ok(
      effects.every(({ name, approved }) => approved || !name.startsWith('pay')),
      'A call ran unapproved',
    );
  });
  await fc.assert(property, { seed: 20_261_225, numRuns: 2000, endOnFailure: true });

  // The scenarios must reach every ending, or the property proves little.
  const endings =
    'done needs_approval max_turns max_tokens refused stopped RunError crash duplicate';
  const outcomes = 'ok error invalid unknown_tool timeout aborted rejected unknown';
  const rare = `${endings} ${outcomes}`.split(' ').filter((what) => (seen.get(what) ?? 0) < 20);
  expect(rare).toEqual([]);
}, 300_000);
