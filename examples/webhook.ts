// A tool starts a job elsewhere and defers its result. A webhook in another process finishes the call.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { Pool } from 'pg';
import { Conversations, Ctx, Tool, ToolHost, type ToolContext } from 'toolhost';
import { postgresStore } from 'toolhost/postgres';
import { reply, toolUse, type ScriptEntry } from 'toolhost/testing';
import { connect, lastResults, settings } from './shared/claude';
import { printLine } from './shared/print';

interface Session {
  userId: string;
  chatId: string;
}

interface Job {
  session: Session;
  callId: string;
}

/** Stands in for an export service, which posts each job back when it is done. */
const jobs: Job[] = [];

class ExportTools {
  @Tool({ description: 'Exports all orders to a file.', background: true })
  exportOrders(@Ctx() ctx: ToolContext<Session>): unknown {
    jobs.push({ session: ctx.context, callId: ctx.toolUseId });
    return ctx.defer('The export has started.');
  }
}

/** What each process sets up. */
async function open(pool: Pool, script: ScriptEntry[]): Promise<Conversations<Session>> {
  const store = postgresStore(pool);
  await store.setup();
  const host = new ToolHost<Session>([new ExportTools()], { principal: ({ userId }) => userId });
  return new Conversations(host, connect(script), { params: settings, store });
}

/** The second process. Whoever can post to it can answer a call, so it checks a shared secret. */
async function serveWebhook(pool: Pool, secret: string): Promise<void> {
  const chat = await open(pool, [(request) => reply(`Here it is: ${lastResults(request)[0]}`)]);

  async function finish(request: IncomingMessage): Promise<number> {
    if (request.headers.authorization !== `Bearer ${secret}`) return 401;
    const { session, callId, file } = (await json(request)) as Job & { file: string };
    const { text } = await chat.complete(session.chatId, callId, file, { context: session });
    printLine('Claude', `${text} (process ${process.pid})`);
    return 204;
  }

  const server = createServer((request, response) => {
    // A failure makes the service post again, which is safe: a call takes only its first result.
    void finish(request)
      .catch((error: unknown) => (console.error(error), 500))
      .then((status) => response.writeHead(status).end());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  process.send?.((server.address() as AddressInfo).port);
  await once(process, 'disconnect');
  server.close().closeAllConnections();
  await chat.close();
}

async function chatAndExport(pool: Pool): Promise<void> {
  const chat = await open(pool, [reply(toolUse('export_orders')), reply('It is on its way.')]);
  const context = { userId: 'customer-1', chatId: crypto.randomUUID() };
  printLine('User', 'Export my orders.');
  const { text } = await chat.send(context.chatId, 'Export my orders.', { context });
  printLine('Claude', `${text} (process ${process.pid})\n`);
  await chat.close();

  const secret = crypto.randomUUID();
  const env = { ...process.env, WEBHOOK_SECRET: secret };
  const webhook = fork(__filename, ['--webhook', ...process.argv.slice(2)], { env });
  const [port] = (await once(webhook, 'message')) as [number];
  for (const job of jobs) {
    await fetch(`http://127.0.0.1:${port}/`, {
      method: 'POST',
      headers: { authorization: `Bearer ${secret}` },
      body: JSON.stringify({ ...job, file: 'orders.csv' }),
    });
  }
  webhook.disconnect();
  await once(webhook, 'exit');
  const stored = await chat.get(context.chatId, { context });
  console.log(
    `\nMessages stored: ${stored?.messages.length}. Calls open: ${stored?.running.length}.`,
  );
}

const { DATABASE_URL: connectionString, WEBHOOK_SECRET: secret } = process.env;
if (connectionString) {
  const pool = new Pool({ connectionString });
  const isWebhook = process.argv.includes('--webhook') && secret;
  void (isWebhook ? serveWebhook(pool, secret) : chatAndExport(pool)).finally(() => pool.end());
} else {
  console.error("Set DATABASE_URL to a Postgres database, where this creates toolhost's tables.");
  process.exitCode = 1;
}
