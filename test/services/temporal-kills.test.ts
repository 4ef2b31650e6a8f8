import { openConversation, type Conversation } from 'toolhost/temporal';
import { reply, toolUse } from 'toolhost/testing';
import { ask, sleep } from '../support/conversation';
import { until } from './support/children';
import { useTemporal } from './support/temporal';

// Low, so that workers also die around a change of run.
const temporal = useTemporal({ 'limit.historyCount.suggestContinueAsNew': 50 });
const { claude, effects } = temporal;
const SEED = Number(process.env.SEED ?? 1);
const CONVERSATIONS = 40;
const AT_ONCE = 10;
const KILLS = 12;
// Each conversation makes three requests, so this spreads the kills over four fifths of the work.
const REQUESTS_PER_KILL = 8;

/** Numbers from 0 up to 1. The seed fixes the choices, though not how processes interleave. */
function seeded(seed: number) {
  let state = Math.imul(seed, 0x9e3779b1);
  return () => (state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0) / 2 ** 32;
}

test('workers are killed at random in 40 conversations with approvals, and every history replays', async () => {
  claude.play(({ messages }) => {
    const use = (tool: string, at: number) => {
      const order = `${messages[0].content}_${messages.length}_${at}`;
      return toolUse(tool, { order }, `toolu_${order}`);
    };
    return messages.length < 5
      ? reply(use('refund', 0), use('ship', 1), use('refund', 2))
      : reply('Done.');
  });
  const pool = `${temporal.taskQueue}-pool`;
  const kinds = [{}, { taskQueue: pool, toolsOnly: true }];
  const workers = await Promise.all(kinds.map((kind) => temporal.worker('worker', kind)));
  const decisions = new Map<string, boolean>();
  const conversations: Conversation[] = [];

  // Paced by the work that is done. By the clock, a loaded machine would do nothing between two kills.
  async function killWorkers(random: () => number) {
    for (let kill = 0; kill < KILLS; kill++) {
      const due = (kill + random()) * REQUESTS_PER_KILL;
      await until(() => claude.requests.length > due);
      await sleep(random() * 300);
      expect(conversations.length).toBeLessThan(CONVERSATIONS);
      const victim = random() < 0.7 ? 0 : 1;
      await workers[victim]!.stop('SIGKILL');
      workers[victim] = await temporal.worker('worker', kinds[victim]);
    }
  }

  // A query that a worker took to its death is never answered, so the user gives up and asks again.
  async function impatiently<T>(action: () => Promise<T>): Promise<T> {
    for (let patienceMs = 4000; ; patienceMs += 2000) {
      try {
        return await temporal.client.withDeadline(Date.now() + patienceMs, action);
      } catch (error: any) {
        if (!error.name.includes('ServiceError') && error.code !== 'UNCONFIRMED') throw error;
        await sleep(200);
      }
    }
  }

  async function converse(name: string, random: () => number): Promise<Conversation> {
    await sleep(random() * 500);
    const params = { ...ask(), messages: [{ role: 'user', content: name }] };
    await temporal.client.workflow.start('toolhostConversation', {
      workflowId: name,
      taskQueue: temporal.taskQueue,
      args: [{ params, toolQueues: { refund: pool }, heartbeatTimeoutMs: 5000 }],
      // `startConversation` allows two minutes, which each kill during a task would cost.
      workflowTaskTimeout: 5000,
    });
    const conversation = await impatiently(() => openConversation(temporal.client, name));
    for (; ; await sleep(100 + random() * 600)) {
      const { status, pending } = await impatiently(conversation.status);
      if (status !== 'running' && status !== 'needs_approval') return conversation;
      if (pending.length === 0) continue;
      const { id } = pending[Math.floor(random() * pending.length)]!;
      if (!decisions.has(id)) decisions.set(id, random() < 0.8);
      const decide = () => conversation.resume({ decisions: { [id]: decisions.get(id)! } });
      // An attempt that timed out may have been accepted.
      await impatiently(decide).catch((error) => expect(error.code).toMatch(/NO_SUCH_CALL|CLOSED/));
    }
  }

  const waiting = Array.from({ length: CONVERSATIONS }, (_, at) => at).values();
  async function takeTurns() {
    for (const at of waiting) conversations.push(await converse(`c${at}`, seeded(SEED * 100 + at)));
  }
  await Promise.all([killWorkers(seeded(SEED)), ...Array.from({ length: AT_ONCE }, takeTurns)]);

  const ran = effects.read().map((line) => `toolu_${line.split(' ')[2]}`);
  expect(new Set(ran).size).toBe(ran.length);
  let unknown = 0;
  for (const conversation of conversations) {
    expect(await conversation.result()).toMatchObject({ status: 'done', text: 'Done.' });
    const messages: any[] = await impatiently(conversation.messages);
    for (const { tool_use_id: id, content } of [...messages[2].content, ...messages[4].content]) {
      const isAllowed = id.endsWith('_1') || decisions.get(id) === true;
      if (content.includes('outcome unknown')) unknown += 1;
      if (!isAllowed || !content.includes('outcome unknown')) {
        expect([id, ran.includes(id)]).toEqual([id, isAllowed]);
      }
    }
  }
  expect(unknown).toBeLessThan(ran.length / 2);

  const histories = (await Promise.all(conversations.map(temporal.histories))).flat();
  const events = histories.flatMap((history) => history.events!);
  const takeovers = events.filter((event) => event.workflowTaskTimedOutEventAttributes).length;
  process.stdout.write(
    `Seed ${SEED}: ${histories.length} runs, ${takeovers} takeovers, ${ran.length} calls ran, ${unknown} unknown\n`,
  );
  expect(takeovers).toBeGreaterThan(0);
  expect(histories.length).toBeGreaterThan(CONVERSATIONS);
  expect(await temporal.replay(histories)).toEqual([]);
});
