import { userMessage } from 'toolhost';
import { asEscapes, clip, count, messageOf } from '../../src/core';
import { isAboutRequest, type Api } from './api';
import { Disproved, type Check } from './check';
import { ASYNC_TOOLS } from './checks/async-tools';
import { CACHING } from './checks/caching';
import { ERRORS } from './checks/errors';
import { THINKING_BLOCKS } from './checks/thinking';
import { TOOLS } from './checks/tools';

/** The oversize requests come last, since an API that took one would spend the whole budget. */
export const CHECKS = [...ASYNC_TOOLS, ...CACHING, ...THINKING_BLOCKS, ...TOOLS, ...ERRORS];

interface Finding {
  verdict: 'held' | 'FAILED' | 'unclear' | 'not tried';
  why?: string;
}

/** Tries one fact. */
export async function judge(check: Check, api: Api): Promise<Finding> {
  api.log = [];
  const thrown = await check.run(api).then(
    () => undefined,
    (error: unknown) => error,
  );
  if (api.isOverBudget) return { verdict: 'not tried' };
  // A run recovers from a 400, so it can end well although the API refused what it sent first.
  const refused = api.log.find(({ status }) => status === 400);
  if (refused && !check.expectsRefusal) return { verdict: 'FAILED', why: `400 ${refused.error}` };
  if (thrown === undefined) return { verdict: 'held' };
  const wasStopped = api.log.some(({ reply }) =>
    ['max_tokens', 'refusal'].includes(reply?.stop_reason ?? ''),
  );
  if (wasStopped && !check.expectsRefusal)
    return { verdict: 'unclear', why: 'a reply was cut off or refused' };
  const isFalse = thrown instanceof Disproved || isAboutRequest((thrown as Error).cause ?? thrown);
  return { verdict: isFalse ? 'FAILED' : 'unclear', why: messageOf(thrown) };
}

/** Tries each fact, and prints what became of it. Gives true if all held. */
export async function runChecks(api: Api, print: (line: string) => void): Promise<boolean> {
  const { model } = api.params;
  print(`Trying ${count(CHECKS.length, 'fact')} on ${model} at ${api.client.baseURL}.`);
  print(
    `The budget is ${count(api.budget, 'token')}. The suite stops before a request that could pass it.\n`,
  );
  try {
    await api.ask({ max_tokens: 64, messages: [userMessage('Say hello.')] });
  } catch (error) {
    // With a wrong key or model, or an empty balance, every fact would seem to fail.
    print(`No fact was tried, since a plain request failed: ${printable(messageOf(error))}`);
    return false;
  }

  const tally = { held: 0, FAILED: 0, unclear: 0, 'not tried': 0 };
  for (const check of CHECKS) {
    const { verdict, why } = await judge(check, api);
    tally[verdict] += 1;
    print(`${verdict.padEnd(9)}  ${check.name.padEnd(17)}  ${check.fact}`);
    if (why) print(`${' '.repeat(30)}${printable(why)}`);
  }
  const counts = Object.entries(tally).map(([verdict, n]) => `${n} ${verdict.toLowerCase()}`);
  print(`\n${counts.join(', ')}. Spent ${count(api.spent, 'token')}.`);
  if (api.isOverBudget) print('The suite stopped at its budget. Raise it with --budget.');
  return tally.held === CHECKS.length;
}

function printable(text: string): string {
  return clip(text, 500).replace(/\p{Cc}/gu, asEscapes);
}
