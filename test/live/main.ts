// `npm run test:live`: tries what toolhost takes to be true of the API. It costs money.
import { parseArgs } from 'node:util';
import { messageOf } from '../../src/core';
import { Api } from './api';
import { runChecks } from './run-checks';

const USAGE = 'Usage: npm run test:live -- [--model <id>] [--budget <tokens>]';
const OPTIONS = {
  model: { type: 'string', default: 'claude-sonnet-5-6' },
  budget: { type: 'string', default: '150000' },
} as const;

function connect(): Api {
  const { model, budget } = parseArgs({ options: OPTIONS }).values;
  if (!/^[1-9]\d*$/.test(budget))
    throw new Error('--budget takes a number of tokens, such as 150000.');
  if (process.env.CI)
    throw new Error('The live suite does not run in CI, and the variable CI is set.');
  if (!process.env.ANTHROPIC_API_KEY?.trim())
    throw new Error(
      'The live suite needs an API key in the environment variable ANTHROPIC_API_KEY.',
    );
  return new Api(model, Number(budget));
}

async function main(): Promise<number> {
  let api: Api;
  try {
    api = connect();
  } catch (error) {
    console.error(`${messageOf(error)} Nothing was sent.\n${USAGE}`);
    return 2;
  }
  return (await runChecks(api, console.log)) ? 0 : 1;
}

void main().then((code) => (process.exitCode = code));
