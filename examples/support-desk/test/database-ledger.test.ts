import type { LedgerResult } from 'toolhost';
import { openDatabase } from '../database';
import { DatabaseLedger, LedgerEntry } from '../desk/database-ledger';

const HOUR = 3_600_000;
const resultOf = (content: string): LedgerResult => ({
  outcome: 'ok',
  result: { type: 'tool_result', tool_use_id: 'call', content, is_error: false },
});

async function openLedger() {
  return new DatabaseLedger((await openDatabase()).getRepository(LedgerEntry));
}

test('one of two claims wins, and the first result stays', async () => {
  const ledger = await openLedger();
  const claim = () => ledger.claim('key', { approved: true }, HOUR);
  expect(await Promise.all([claim(), claim()])).toEqual([
    { status: 'claimed' },
    { status: 'running' },
  ]);
  await ledger.finish('key', resultOf('first'));
  await ledger.finish('key', resultOf('second'));
  expect(await claim()).toEqual({ status: 'finished', result: resultOf('first') });
});

test('a lapsed lease goes to one caller, under the first decision', async () => {
  const ledger = await openLedger();
  await ledger.claim('key', { approved: false }, -HOUR);
  const claim = () => ledger.claim('key', { approved: true }, HOUR);
  expect(await Promise.all([claim(), claim()])).toEqual([
    { status: 'lapsed', decision: { approved: false } },
    { status: 'running' },
  ]);
});
