// An app instance: it makes the calls to `Conversations` that it is sent, and sends back how each ended.
import { appendFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Anthropic } from '@anthropic-ai/sdk';
import { Pool } from 'pg';
import { Conversations, Ctx, Param, Tool, ToolHost, type ToolContext } from 'toolhost';
import { postgresStore } from 'toolhost/postgres';

const { name, url, claudeUrl, effects, leaseMs } = JSON.parse(process.argv[2]!);

class Job {
  @Param({ type: String }) order!: string;
  @Param({ type: Number }) ms!: number;
}

async function work({ toolUseId: id }: ToolContext, tool: string, { order, ms }: Job) {
  appendFileSync(effects, `${JSON.stringify({ id, tool, order, by: name, at: Date.now() })}\n`);
  await sleep(ms);
  return `${order} done`;
}

class Tools {
  @Tool({ input: Job, description: 'Pays.' })
  pay(job: Job, @Ctx() ctx: ToolContext) {
    return work(ctx, 'pay', job);
  }

  @Tool({ input: Job, description: 'Refunds.', needsApproval: true })
  refund(job: Job, @Ctx() ctx: ToolContext) {
    return work(ctx, 'refund', job);
  }

  @Tool({ input: Job, description: 'Reports.', background: true })
  report(job: Job, @Ctx() ctx: ToolContext) {
    return work(ctx, 'report', job);
  }

  @Tool({ input: Job, description: 'Erases.', background: true, needsApproval: true })
  erase(job: Job, @Ctx() ctx: ToolContext) {
    return work(ctx, 'erase', job);
  }

  @Tool({ input: Job, description: 'Ships.', background: true })
  async ship(job: Job, @Ctx() ctx: ToolContext) {
    await work(ctx, 'ship', job);
    return ctx.defer('Shipping.');
  }
}

const pool = new Pool({ connectionString: url, application_name: name, max: 5 });
pool.on('error', () => undefined);
const client = new Anthropic({ apiKey: 'dummy', baseURL: claudeUrl });
const chat = new Conversations(new ToolHost([new Tools()]), client, {
  params: { model: 'claude-sonnet-5-6', max_tokens: 1024 },
  store: postgresStore(pool),
  compact: { atTokens: 1500 },
  leaseMs,
});

process.on('message', async ({ ticket, method, args }: any) => {
  const error = await (chat as any)[method](...args).then(
    () => undefined,
    (thrown: any) => (typeof thrown.code === 'string' ? thrown.code : thrown.stack),
  );
  process.send!({ ticket, error });
});

// An overloaded machine can keep a process from its database for as long as a pause does.
async function reportStalls() {
  for (let from = Date.now(); ; await sleep(leaseMs / 10)) {
    if (!(await pool.query('SELECT').catch(() => undefined))) continue;
    const to = Date.now();
    if (to - from > leaseMs / 2) process.send!({ stall: { name, from, to } });
    from = to;
  }
}

void reportStalls();
process.on('disconnect', () => process.exit());
process.send!('ready');
