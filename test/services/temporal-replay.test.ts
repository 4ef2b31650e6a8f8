import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { historyToJSON } from '@temporalio/common/lib/proto-utils';
import { reply, toolUse } from 'toolhost/testing';
import { Child, until } from './support/children';
import { useTemporal } from './support/temporal';

jest.setTimeout(180_000);
const temporal = useTemporal();
const { claude, effects } = temporal;
const use = (tool: string, order: string) => toolUse(tool, { order }, `toolu_${order}`);
const FIXTURES = path.join(__dirname, 'fixtures');
const scratch = `${effects.file}.history.json`;

/** Why a history does not replay; null if it does. */
async function replay(file: string) {
  const child = Child.program('replay', { file });
  return child.message().finally(() => child.stop());
}

// Conversations that began under an earlier release must go on under this one: never edit these.
test.each(readdirSync(FIXTURES).filter((name) => name.startsWith('history-')))(
  '%s replays',
  async (name) => {
    expect(await replay(path.join(FIXTURES, name))).toBeNull();
  },
);

test('a history that the workflow would not have made does not replay', async () => {
  const history = readFileSync(path.join(FIXTURES, 'history-v1.json'), 'utf8');
  writeFileSync(scratch, history.replace('"toolhostCall"', '"toolhostAsk"'));
  expect(await replay(scratch)).toContain('DeterminismViolationError');
});

// To add a fixture, run this test with SAVE_HISTORY set to the new file's path.
test('a new history replays, with each kind of step in it', async () => {
  claude.play([
    reply(use('ship', 'A'), use('index', 'B'), use('refund', 'C'), use('refund', 'D')),
    reply('Done.'),
    reply(use('close', 'E')),
  ]);
  await temporal.worker('worker', { ledgerFailures: 1, hang: ['close'] });
  const conversation = await temporal.start({
    workflowId: 'conversation',
    context: { userId: 'u1' },
    keepOpenMs: 3_600_000,
  });
  for (const continuation of [
    { decisions: { toolu_C: true } },
    { decisions: { toolu_D: { approved: false, reason: 'Too late.' } } },
    { message: 'Close E.' },
    { decisions: { toolu_E: true } },
  ]) {
    await conversation.wait();
    await conversation.resume(continuation as never);
  }
  await until(() => effects.read().includes('worker close E'));
  await conversation.cancel();
  await expect(conversation.result()).rejects.toThrow('cancelled');

  const file = process.env.SAVE_HISTORY ?? scratch;
  writeFileSync(file, `${historyToJSON(await temporal.history(conversation))}\n`);
  expect(await replay(file)).toBeNull();
});
