// Two instances of an app get the same approval at once. A shared ledger lets one of them run it.
import { Pool } from 'pg';
import { Param, Tool, ToolHost, userMessage } from 'toolhost';
import { postgresLedger } from 'toolhost/postgres';
import { reply, toolUse, type ScriptEntry } from 'toolhost/testing';
import { connect, lastResults, settings } from './shared/claude';
import { printLine } from './shared/print';

let refunds = 0;

class OrderTools {
  constructor(private readonly instance: string) {}

  @Tool({ description: 'Refunds an order in full.', needsApproval: true })
  refund(@Param('order_id') id: string): string {
    refunds += 1;
    return `Instance ${this.instance} refunded order ${id}.`;
  }
}

async function startInstance(name: string, pool: Pool): Promise<ToolHost> {
  const ledger = postgresLedger(pool);
  await ledger.setup();
  return new ToolHost([new OrderTools(name)], { ledger });
}

async function main(connectionString: string): Promise<void> {
  const report: ScriptEntry = (request) => reply(lastResults(request).join());
  const client = connect([reply(toolUse('refund', { order_id: 'A-17' })), report, report]);
  const pool = new Pool({ connectionString });
  try {
    const hosts = await Promise.all([startInstance('one', pool), startInstance('two', pool)]);
    const { state, pending } = await hosts[0].run(client, {
      ...settings,
      messages: [userMessage('Refund order A-17.')],
    });
    printLine('Pending', JSON.stringify(pending));

    // A double click, which the load balancer sends to both instances.
    const decisions = Object.fromEntries(pending.map(({ id }) => [id, true]));
    const results = await Promise.all(
      hosts.map((host) => host.resume(client, state, { decisions })),
    );
    for (const { text } of results) printLine('Claude', text);
    console.log(`\nApprovals: ${results.length}. Refunds: ${refunds}.`);
  } finally {
    await pool.end();
  }
}

if (process.env.DATABASE_URL) {
  void main(process.env.DATABASE_URL);
} else {
  console.error('Set DATABASE_URL to a Postgres database, where this creates toolhost_ledger.');
  process.exitCode = 1;
}
