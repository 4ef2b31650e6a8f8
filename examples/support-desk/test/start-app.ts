import { fakeClaude, type FakeClaude, type ScriptEntry } from 'toolhost/testing';
import type { DataSource } from 'typeorm';
import { createApp, type App, type Dependencies } from '../app';
import { openDatabase, reopenDatabase } from '../database';
import { seed } from '../demo/seed';
import { brokenCarrier } from '../demo/stand-ins';

interface TestApp extends App {
  database: DataSource;
  claude: FakeClaude;
  /** Each request to the payment provider, repeats too. */
  payOut: jest.Mock;
  logError: jest.Mock;
  restart(script: ScriptEntry[]): Promise<TestApp>;
}

/** The whole app on a newly seeded database, with a scripted Claude. */
export async function startApp(
  script: ScriptEntry[] = [],
  carrier = brokenCarrier,
): Promise<TestApp> {
  const database = await openDatabase();
  await seed(database);
  return build(script, { database, carrier });
}

function build(
  script: ScriptEntry[],
  { database, carrier }: Pick<Dependencies, 'database' | 'carrier'>,
): TestApp {
  const claude = fakeClaude(script);
  const payOut = jest.fn().mockResolvedValue(undefined);
  const logError = jest.fn();
  const payments = { refund: payOut };
  return {
    ...createApp({ database, carrier, client: claude.client, payments, logError }),
    database,
    claude,
    payOut,
    logError,
    restart: async (next) => build(next, { database: await reopenDatabase(database), carrier }),
  };
}
