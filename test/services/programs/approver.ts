// An app instance: it approves every pending call of the states that it is sent, and sends back the results.
import { Pool } from 'pg';
import { ToolHost, type RunState } from 'toolhost';
import { postgresLedger } from 'toolhost/postgres';
import { fakeClaude, reply } from 'toolhost/testing';
import { Shop } from './shop';
import type { ShopSettings } from './shop';

const settings: ShopSettings & { url: string; timeoutMs?: number } = JSON.parse(process.argv[2]!);
const ledger = postgresLedger(new Pool({ connectionString: settings.url, max: 4 }));
const host = new ToolHost([new Shop(settings)], { ledger, timeoutMs: settings.timeoutMs });

async function approve({ state, id }: { state: RunState; id: string }) {
  const { client } = fakeClaude([reply('Done.')]);
  const { calls, messages } = await host.resume(client, state, { decisions: { [id]: true } });
  return { outcome: calls[0]?.outcome, content: (messages.at(-2)!.content[0] as any).content };
}

process.on('message', async (approvals: Parameters<typeof approve>[0][]) => {
  await ledger.setup();
  process.send!(await Promise.all(approvals.map(approve)));
});
process.on('disconnect', () => process.exit());
process.send!('ready');
