// A seeded user who sends, edits, stops and decides at random, while the API turns against the history.
import assert from 'node:assert/strict';
import type Anthropic from '@anthropic-ai/sdk';
import { Content, Conversations, Ctx, memoryStore, Param, RunError } from 'toolhost';
import { Tool, ToolHost } from 'toolhost';
import type { MessageInput, RunEvent, ToolContext } from 'toolhost';
import { checkRequest, fakeClaude, reply, thinking, toolUse } from 'toolhost/testing';
import type { Fault } from 'toolhost/testing';
import { png } from '../support/png';

const STEPS = 14;
const params = { model: 'claude-sonnet-5-6', max_tokens: 1024 };
// Large enough for the store to keep it beside the log, and so to leave it unloaded.
const imageOf = (n: number) => png(n, 600);
const base64Of = (n: number) => imageOf(n).toString('base64');

class Tools {
  readonly ran: number[] = [];

  @Tool('Saves.') save(@Param('job') job: string) {
    return this.run(job);
  }
  @Tool('Takes a photo.') shoot(@Param('job') job: string) {
    return [Content.text(this.run(job)), Content.image(imageOf(numberIn(job)))];
  }
  @Tool({ description: 'Pays.', needsApproval: true }) pay(@Param('job') job: string) {
    return this.run(job);
  }
  @Tool({ description: 'Ships.', background: true })
  ship(@Param('job') job: string, @Ctx() ctx: ToolContext) {
    this.run(job);
    return ctx.defer();
  }

  private run(job: string) {
    this.ran.push(numberIn(job));
    return `<did ${numberIn(job)}>`;
  }
}

const numberIn = (job: string) => Number(/\d+/.exec(job)![0]);

/** Plays one chat, and throws with its steps if a promise is broken. */
export async function walk(seed: number): Promise<void> {
  let bits = Math.imul(seed, 0x9e3779b1);
  const below = (n: number) => {
    bits = (Math.imul(bits, 1664525) + 1013904223) >>> 0;
    return Math.floor((bits / 2 ** 32) * n);
  };
  const pick = <T>(items: readonly T[]) => items[below(items.length)]!;

  const steps: string[] = [];
  const tools = new Tools();
  let count = 0;
  let plan: (string | (() => Promise<unknown>))[] = [];
  const claude = fakeClaude(answer, { contextWindow: pick([Infinity, Infinity, 9000]) });
  const chat = new Conversations(new ToolHost([tools], { asyncTools: true }), claude.client, {
    params,
    store: memoryStore(),
    compact: pick([true, { atTokens: 700 }, { atTokens: 2500 }]),
  });
  /** The user's messages, as the transcript must have them. */
  let said: { id: string; content: MessageInput }[] = [];
  const files: number[] = [];
  /** The API objects to a call's own words, so that a note may have to go without them. */
  let mayWithhold = false;
  let hasSummary = false;
  let recoveries: RunEvent[] = [];
  const onEvent = (event: RunEvent) => {
    if (event.type === 'recovery') {
      recoveries.push(event);
      steps.push(`  ${JSON.stringify(event.leftOut)}`);
      // What a summary said of earlier calls goes with it.
      mayWithhold ||= hasSummary && event.leftOut.some((one) => 'from' in one && one.from === 0);
    }
    if (event.type === 'compaction') steps.push(`  summary ${event.phase}`);
  };

  async function answer({ messages }: Anthropic.MessageCreateParams) {
    if (JSON.stringify(messages.at(-1)).includes('Write a summary')) {
      hasSummary = true;
      const jobs = JSON.stringify(messages).match(/(?<=<job )\d+|(?<=job#)\d+/g) ?? [];
      return reply(`Jobs: ${[...new Set(jobs)].map((job) => `job#${job}.`).join(' ')}`);
    }
    // With few requests left, a repair goes straight to the note that names only the tool.
    mayWithhold ||= JSON.stringify(messages).includes('with some input.');
    const next = plan.shift();
    if (typeof next === 'function') await next();
    if (typeof next !== 'string') return reply(thinking('Hm.'), 'Fine.');
    count += 1;
    if (next === 'shoot') files.push(count);
    steps.push(`  ${next} ${count}`);
    return reply(thinking('Hm.'), toolUse(next, { job: `<job ${count}>` }, `toolu_${count}`));
  }

  function compose(isHarmless = false): { id: string; content: MessageInput } {
    count += 1;
    const text = `<said ${count}>${isHarmless ? '' : ' Lorem ipsum.'.repeat(pick([0, 0, 60, 900]))}`;
    if (isHarmless || below(3) > 0) return { id: `m${count}`, content: text };
    files.push(count);
    const source = { type: 'base64', media_type: 'image/png', data: base64Of(count) } as const;
    return {
      id: `m${count}`,
      content: [
        { type: 'image', source },
        { type: 'text', text },
      ],
    };
  }

  async function turn(name: string, work: () => Promise<{ status: string }>): Promise<string> {
    steps.push(name);
    recoveries = [];
    const status = await work().then(
      (result) => result.status,
      (error: unknown) => {
        if (!(error instanceof RunError && (error.cause as { status?: number }).status))
          throw error;
        return `failed: ${error.message.slice(0, 160)}`;
      },
    );
    steps.push(`  -> ${status}`);
    plan = [];
    return status;
  }

  function send(message = compose(), replaces?: string) {
    if (replaces) said = said.slice(0, placeOf(replaces));
    said.push(message);
    const { id, content } = message;
    const name = `send ${id} (${JSON.stringify(content).length})${replaces ? ` for ${replaces}` : ''}`;
    return turn(name, () => chat.send('c', content, { messageId: id, replaces, onEvent }));
  }
  const placeOf = (id: string) => said.findIndex((one) => one.id === id);

  function fault(): Fault {
    const n = Math.max(count + 2 - below(6), 1);
    const text = `<${pick(['said', 'said', 'job', 'did'])} ${n}>`;
    const path = pick(['message', 'none'] as const);
    const one = pick<Fault>([
      { type: 'refusal', text },
      { type: 'rejected_content', text, path },
      { type: 'damaged_file', source: base64Of(pick([...files, n])), path },
      { type: 'stale_thinking', path },
    ]);
    mayWithhold ||= 'text' in one && !text.startsWith('<said');
    return one;
  }

  const actions = [
    send,
    send,
    send,
    () => send(compose(), pick(said).id),
    async () => {
      const { id } = pick([pick(said), said.at(-1)!]);
      said = said.slice(0, placeOf(id) + 1);
      await turn(`regenerate ${id}`, () => chat.regenerate('c', { messageId: id, onEvent }));
    },
    async () => {
      const { id, content } = pick(said);
      await turn(`retry ${id}`, () => chat.send('c', content, { messageId: id, onEvent }));
    },
    async () => {
      let stopped: Promise<void> | undefined;
      plan.push(() => (stopped = chat.stop('c')));
      await send();
      await (stopped ?? chat.stop('c'));
    },
    settle,
    settle,
    async () => {
      const end = claude.fail(
        pick<Fault>([{ type: 'empty_balance' }, ...[400, 401, 404].map(error)]),
      );
      steps.push('for another cause, every request fails:');
      const before = claude.requests.length;
      const status = await send();
      end();
      assert.ok(claude.requests.length - before < 10, 'An error cost ten requests.');
      const lost = recoveries.filter((event) => 'cause' in event && event.cause !== 'refusal');
      assert.deepEqual(lost, [], `A repair was stored, and the turn ${status}`);
    },
  ];
  const error = (status: number): Fault => ({ type: 'error', status });

  async function settle() {
    const { pending, running } = (await chat.get('c'))!;
    const { id } = pick([...pending, ...running]) ?? {};
    if (!id) return;
    if (pending.some((call) => call.id === id)) {
      const isApproved = below(4) > 0;
      await turn(`decide ${id} ${isApproved}`, () =>
        chat.decide('c', { [id]: isApproved }, { onEvent }),
      );
      return;
    }
    files.push(numberIn(id));
    const value = [Content.text(`<did ${numberIn(id)}>`), Content.image(imageOf(numberIn(id)))];
    await turn(`complete ${id}`, () => chat.complete('c', id, value, { onEvent }));
  }

  async function checkTranscript() {
    const whole = (await chat.get('c'))!;
    const stored = whole.turns.map(({ id, index }) => ({
      id,
      content: whole.messages[index]!.content,
    }));
    assert.deepEqual(
      whole.messageIds,
      said.map(({ id }) => id),
    );
    assert.deepEqual(stored, said);
    assert.ok(!JSON.stringify(whole).includes('"stored"'), 'A file was not loaded.');
    const ids = JSON.stringify(whole.messages).match(/"id":"toolu_\d+"/g) ?? [];
    assert.equal(new Set(ids).size, ids.length, 'The transcript has a call twice.');
    const last = 1 + below(3);
    const pages = [(await chat.get('c', { last }))!];
    while (pages[0]!.hasMore)
      pages.unshift((await chat.get('c', { last, before: pages[0]!.messageIds[0] }))!);
    assert.deepEqual(
      pages.flatMap(({ messageIds }) => messageIds),
      whole.messageIds,
    );
    assert.deepEqual(
      pages.flatMap(({ messages }) => messages),
      whole.messages,
      'The pages differ.',
    );
    assert.ok(
      pages.every(({ turns }) => turns.length > 0),
      'A page is empty.',
    );
  }

  async function checkHarmless() {
    // Past every number that a fault may name.
    count += 3;
    let status = await send(compose(true));
    // Only a second refusal shows that the cause is older than the message.
    if (status === 'refused') status = await send(compose(true));
    assert.match(status, /^(done|needs_approval)$/);
    const seen = JSON.stringify(claude.requests.at(-1)!.messages);
    assert.ok(seen.includes(said.at(-1)!.content as string), 'Claude did not get the message.');
    const isTold = (job: number) => seen.includes(`<job ${job}>`) || seen.includes(`job#${job}.`);
    if (!mayWithhold)
      assert.deepEqual(
        tools.ran.filter((job) => !isTold(job)),
        [],
        'Claude was not told of a call.',
      );
  }

  try {
    await send();
    for (let step = 0; step < STEPS; step++) {
      if (below(3) === 0) {
        const one = fault();
        steps.push(`fault ${JSON.stringify(one).slice(0, 100)}`);
        claude.fail(one);
      }
      plan = Array.from({ length: below(3) }, () => pick(['save', 'shoot', 'pay', 'ship']));
      await pick(actions)();
      plan = [];
      if (step === STEPS - 1 || below(6) === 0) await checkHarmless();
      if (step === STEPS - 1 || below(4) === 0) await checkTranscript();
      for (const request of claude.requests.splice(0)) {
        assert.deepEqual(checkRequest(request), []);
        assert.ok(!JSON.stringify(request).includes('"stored"'), 'A file was sent unloaded.');
      }
      assert.equal(new Set(tools.ran).size, tools.ran.length, 'A call ran twice.');
    }
  } catch (cause) {
    throw new Error(`Seed ${seed}: ${(cause as Error).message}\n${steps.join('\n')}`, { cause });
  } finally {
    await chat.close();
  }
}
