import { appendFileSync } from 'node:fs';
import { reply, toolUse } from 'toolhost/testing';
import { sleep } from '../support/conversation';
import { until } from './support/children';
import { useTemporal } from './support/temporal';

const temporal = useTemporal({}, { isOnDisk: true });
const { claude, effects } = temporal;

// The outage and the timeouts are real, so this file spends most of a minute asleep.
test('the server is down for 45 seconds, and what the worker has done or is doing is not lost', async () => {
  let answerLate!: () => void;
  const late = new Promise<void>((resolve) => (answerLate = resolve));
  claude.play(async ({ messages }) => {
    const [tool, order] = messages[0].content.split(' ');
    if (tool === 'Think') return late.then(() => reply('Thought.'));
    if (messages.length === 1) return reply(toolUse(tool, { order }));
    return reply(/\w+ \w is ready|unknown/.exec(JSON.stringify(messages))?.[0] ?? 'Started.');
  });
  await temporal.worker('main', { backOffice: true, studio: 'print', hasDefaults: true });
  const start = (content: string, options = {}) =>
    temporal.start(options, { messages: [{ role: 'user', content }] });
  const ended = await start('print A');
  const endedInBackground = await start('report B');
  const goesOn = await start('print C');
  // Only a shorter timeout shows quickly that the call is kept alive after the outage.
  const goesOnLong = await start('print D', { heartbeatTimeoutMs: 6000 });
  const asking = await start('Think hard');
  await endedInBackground.wait();
  await until(() => effects.read().length === 4 && claude.requests.length === 6);
  const outcomes = Promise.all([
    ended.wait(),
    endedInBackground.result(),
    goesOn.wait(),
    goesOnLong.wait(),
    asking.wait(),
  ]);

  const restart = await temporal.killServer();
  appendFileSync(effects.file, 'finish A\nfinish B\n');
  answerLate();
  await sleep(45_000);
  await restart();
  const restartedAt = Date.now();
  // The server starts a second attempt, unless a heartbeat gets there first. Either way, the call must go on.
  const isHeardOrOver = async ({ workflowId }: { workflowId: string }) => {
    const { raw } = await temporal.client.workflow.getHandle(workflowId).describe();
    const [activity] = raw.pendingActivities!;
    return !activity || Number(activity.lastHeartbeatTime?.seconds) * 1000 > restartedAt;
  };
  await ended.wait();
  await until(async () => (await isHeardOrOver(goesOn)) && isHeardOrOver(goesOnLong));
  appendFileSync(effects.file, 'finish C\n');
  await sleep(14_000);
  appendFileSync(effects.file, 'finish D\n');

  expect((await outcomes).map(({ text }) => text)).toEqual([
    'print A is ready',
    'report B is ready',
    'print C is ready',
    'print D is ready',
    'Thought.',
  ]);
  const ran = effects.read().filter((line) => line.startsWith('main'));
  expect(ran.toSorted()).toEqual(
    ['print A', 'print C', 'print D', 'report B'].map((one) => `main ${one}`),
  );
  const histories = await Promise.all([ended, endedInBackground, goesOn].map(temporal.history));
  expect(await temporal.replay(histories)).toEqual([]);
});
