import { directApi } from './direct-api';
import type { Connect } from './direct-api';
import { reached } from './facts';
import { playScenario } from './scenario';
import { sdkApi } from './sdk-api';

const each = (prefix: string, names: string) => names.split(', ').map((name) => prefix + name);

const COMMON_CASES = [
  ...each('ending: ', 'done, needs_approval, max_turns, refused, stopped, tool_ended, RunError'),
  ...each('outcome: ', 'ok, error, invalid, unknown_tool, timeout, aborted, rejected, unknown'),
  ...each('claim: ', 'claimed, running, finished, lapsed'),
  ...each('duplicate: ', 'same, opposite'),
  ...each('summary: ', 'text, overflow'),
  ...each('', 'ending: max_tokens, two users, fallback after a call, overflow'),
  ...each('', 'approved inline, approved call ran on deploy: first'),
  ...each('', 'decision repeated, question under a reused id, thinking dropped by a refresh'),
  ...each('', 'early result, late result, result repeated, result never came'),
  'No call is running, so there is nothing to wait for.',
];

/** Each of these takes several things to come together. */
const RARE_CASES = [
  ...each('crash at ', 'before save, after save, before claim, after claim, before finish, method'),
  ...each('crash at ', 'request, background method, summary, save of a summary, save of a refresh'),
  ...each('failure at ', 'before save, after save, before claim, after claim, before finish'),
  ...each('abort at ', 'event, before claim, after claim, method, background method, summary'),
  ...each('summary: ', 'empty, cut, call, error'),
  ...each('', 'approved call ran on deploy: unguarded, input changed by a deploy'),
  ...each('', 'ending: waiting, question kept open, open across a summary, result cut to fit'),
  ...each('', 'idempotent call ran again, ledger added, kept result queried'),
  'The wait ended early, because the user sent a message.',
  'The wait timed out. The calls are still running.',
];

const HOSTILE_CASES = [
  ...['file', 'signature', 'id', 'content', 'nothing'].flatMap((what) =>
    each(`against ${what}: `, 'path, no path'),
  ),
  ...each('against ', 'container: no path, container: 500, content: refusal, nothing: 500'),
  ...each('left out: ', 'file, result, text, messages, history, thinking, container'),
  ...each(
    '',
    'effect told in a note, effect told without its input, nothing stored for another cause',
  ),
];

/** Seeds on which a long run has failed. They hold only while `plan.ts` draws the same scenarios. */
const FAILED_SEEDS = [156_641, 171_516, 287_233, 329_461, 463_546, 467_279, 985_288];
const FAILED_HOSTILE_SEEDS = [
  324, 1509, 5617, 6361, 35_917, 103_723, 111_810, 120_115, 126_338, 129_776, 150_145,
];

/** A result is cut to fit in about one scenario of 170, and in these. */
const CUT_SEEDS = [792, 798, 861];

async function play(firstSeed: number, count: number, connect: Connect, isHostile = false) {
  for (let seed = firstSeed; seed < firstSeed + count; seed++) {
    const violations = await playScenario(seed, connect, isHostile);
    if (violations.length > 0) throw new Error(`Seed ${seed}: ${violations.join('\n')}`);
  }
}

const fewerThan = (least: number, cases: string[]) =>
  cases.filter((what) => (reached.get(what) ?? 0) < least);

test('whatever happens, each request is valid, no result is lost, and a call runs once on its own decision', async () => {
  // The library warns of each ledger write that a scenario fails.
  jest.spyOn(process, 'emitWarning').mockReturnValue();
  await play(1, 450, directApi);
  await play(451, 50, sdkApi);
  for (const seed of [...FAILED_SEEDS, ...CUT_SEEDS]) await play(seed, 1, directApi);

  // The scenarios must reach every case, or the property proves little.
  expect([...fewerThan(20, COMMON_CASES), ...fewerThan(3, RARE_CASES)]).toEqual([]);
}, 600_000);

test('whatever the API turns against, the next message is answered, and nothing is lost or runs twice', async () => {
  jest.spyOn(process, 'emitWarning').mockReturnValue();
  await play(1, 370, directApi, true);
  await play(371, 30, sdkApi, true);
  for (const seed of FAILED_HOSTILE_SEEDS) await play(seed, 1, directApi, true);
  expect(fewerThan(3, HOSTILE_CASES)).toEqual([]);
}, 600_000);
