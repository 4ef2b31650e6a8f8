// An app instance: it makes the calls to `Conversations` that it is sent, and sends back how each ended.
import { appendFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Anthropic } from '@anthropic-ai/sdk';
import { Pool } from 'pg';
import { Conversations, Ctx, Param, ResumeError, Tool, ToolHost, type ToolContext } from 'toolhost';
import { postgresLedger, postgresStore } from 'toolhost/postgres';

const { name, url, claudeUrl, effects, notes, leaseMs } = JSON.parse(process.argv[2]!);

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

  @Tool({ input: Job, description: 'Mails.', sequential: true })
  mail(job: Job, @Ctx() ctx: ToolContext) {
    return work(ctx, 'mail', job);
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
const note = (fact: object) => appendFileSync(notes, `${JSON.stringify(fact)}\n`);
let requests = 0;

/** Names each request, and notes those that are aborted before their reply has been read. */
async function namingFetch(input: string | URL | Request, init?: RequestInit) {
  const id = `${name}#${requests++}`;
  const body = JSON.stringify({ ...JSON.parse(init!.body as string), metadata: { user_id: id } });
  const onAbort = () => note({ aborted: id });
  init!.signal!.addEventListener('abort', onAbort);
  try {
    const response = await fetch(input, { ...init, body });
    return new Response(await response.text(), response);
  } finally {
    init!.signal!.removeEventListener('abort', onAbort);
  }
}

const client = new Anthropic({ apiKey: 'dummy', baseURL: claudeUrl, fetch: namingFetch });
const onUsage = ({ usage }: { usage: Anthropic.Usage }) => note({ reported: usage.output_tokens });
const options = {
  params: { model: 'claude-sonnet-5-6', max_tokens: 1024 },
  store: postgresStore(pool),
  compact: { atTokens: 1500 },
  leaseMs,
};
const chat = new Conversations(new ToolHost([new Tools()], { onUsage }), client, options);
const ownersHost = new ToolHost<string>([new Tools()], {
  onUsage,
  principal: (user) => user,
  ledger: postgresLedger(pool),
  // After a kill, the next turn waits for the call's claim in the ledger, which lasts about this long.
  timeoutMs: leaseMs,
  onWarning: () => undefined,
});
const owned = new Conversations(ownersHost, client, {
  ...options,
  contextFor: /[02468]$/.test(name) ? (user) => user : undefined,
});

/** Makes a call such as `send`, or `owned.send` for a chat that has an owner. */
function perform(method: string, args: unknown[]): Promise<unknown> {
  if (method === 'close') return Promise.all([chat.close(), owned.close()]);
  const [target, member] = method.startsWith('owned.') ? [owned, method.slice(6)] : [chat, method];
  return (target as any)[member](...args);
}

function nameOf(thrown: any): string {
  if (thrown instanceof ResumeError) return thrown.code;
  // The ledger's failures are the driver's own errors.
  const { code, message } = thrown.cause ?? thrown;
  return /^(ECONN|EPIPE|57P0)/.test(code) || String(message).startsWith('Connection terminated')
    ? 'LEDGER_DOWN'
    : thrown.stack;
}

process.on('message', async ({ ticket, method, args }: any) => {
  process.send!({ ticket, error: await perform(method, args).then(() => undefined, nameOf) });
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
