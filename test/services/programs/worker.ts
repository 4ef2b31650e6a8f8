import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import Anthropic from '@anthropic-ai/sdk';
import { ApplicationFailure } from '@temporalio/common';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import type { ActivityInboundCallsInterceptor } from '@temporalio/worker';
import { Pool } from 'pg';
import { memoryLedger, ToolError, ToolHost, type Ledger } from 'toolhost';
import { postgresLedger } from 'toolhost/postgres';
import { toolhostActivities } from 'toolhost/temporal';
import { backOffice, Verdict } from './back-office';
import { bank } from './bank';
import { Shop } from './shop';
import type { ShopSettings } from './shop';
import { studio } from './studio';

export interface WorkerSettings extends ShopSettings {
  address: string;
  taskQueue: string;
  claude: string;
  /** The file that holds the bundled workflows. */
  bundle: string;
  toolsOnly?: boolean;
  /** Text, since JSON has no Infinity. */
  concurrency?: number | 'Infinity';
  hasPrincipal?: boolean;
  /** Adds the tools for long runs, and with them the `wait` tool. */
  backOffice?: boolean;
  /** Adds the tools that handle money and secrets. With 'unguarded', they lack their safeguards. */
  bank?: true | 'unguarded';
  /** Adds the tools for photos. Its slow tool has this name. */
  studio?: string;
  /** Leaves the worker's heartbeats and the SDK's retries at their defaults. */
  hasDefaults?: boolean;
  /** Adds a line to the effects for each call that `onCall` hears of. */
  isAudited?: boolean;
  /** Adds a line to the effects for each request that `onUsage` hears of. */
  isMetered?: boolean;
  host?: { asyncTools?: boolean; approvalTimeoutMs?: number };
  maskErrors?: boolean;
  /** Gives the host an `onError` that explains a duplicate key. */
  hasOnError?: boolean;
  resultGroups?: string[];
  /** The part of the worker's setup that fails, with an error that quotes a secret. */
  leaky?: 'principal' | 'mcpToken' | 'ledger' | 'client';
  /** Gives the host a ledger, whose first so many claims fail. */
  ledgerFailures?: number;
  /** Gives the host a ledger in this database. */
  databaseUrl?: string;
  timeoutMs?: number;
  /** Takes the pauses out of Temporal's retries. */
  hurried?: boolean;
  stickyTimeoutMs?: number;
  /** Takes no task until it is sent a message, so that a test can time its start. */
  standby?: boolean;
  cacheChars?: number;
  /** Adds a line to this file for each page of a transcript that the worker fetches. */
  pageLog?: string;
}

const settings: WorkerSettings = JSON.parse(process.argv[2]!);

function failIn(part: WorkerSettings['leaky']) {
  if (settings.leaky !== part) return undefined;
  throw Object.assign(new Error('No row has the key SECRET-key.'), { code: 'P2025', status: 404 });
}

function unsteadyLedger(failures: number): Ledger {
  const ledger = memoryLedger();
  return {
    ...ledger,
    async claim(...args) {
      if (failures-- <= 0) return ledger.claim(...args);
      failIn('ledger');
      throw new Error('The ledger is down.');
    },
  };
}

function ledgerOf({ databaseUrl, ledgerFailures }: WorkerSettings) {
  if (databaseUrl) return postgresLedger(new Pool({ connectionString: databaseUrl }));
  return ledgerFailures === undefined ? undefined : unsteadyLedger(ledgerFailures);
}

const hurry: ActivityInboundCallsInterceptor = {
  execute: (input, next) =>
    next(input).catch((error: unknown) => {
      if (!(error instanceof ApplicationFailure)) throw error;
      const { message, type, details, nonRetryable } = error;
      throw ApplicationFailure.create({
        message,
        type: type!,
        details: details!,
        nonRetryable,
        nextRetryDelay: 1,
      });
    }),
};

function logQueries({ workflowService }: NativeConnection, file: string) {
  const query = workflowService.queryWorkflow.bind(workflowService);
  workflowService.queryWorkflow = (request) => {
    appendFileSync(file, 'page\n');
    return query(request);
  };
}

async function main() {
  const { name, address, taskQueue, toolsOnly, concurrency, timeoutMs, bundle } = settings;
  const sources = [
    new Shop(settings),
    ...(settings.backOffice ? [backOffice(settings)] : []),
    ...(settings.studio ? [studio(settings, settings.studio)] : []),
    ...(settings.bank ? [bank(settings, settings.bank === true)] : []),
  ];
  const host = new ToolHost<{ userId: string }>(sources, {
    ...settings.host,
    onUsage: settings.isMetered
      ? ({ conversationId, principal, purpose, usage }) =>
          appendFileSync(
            settings.effects,
            `onUsage ${conversationId} ${principal} ${purpose} ${usage.input_tokens}\n`,
          )
      : undefined,
    maskErrors: settings.maskErrors,
    onCall: settings.isAudited
      ? ({ conversationId, id, outcome }) =>
          appendFileSync(settings.effects, `onCall ${conversationId} ${id} ${outcome}\n`)
      : undefined,
    concurrency: concurrency === 'Infinity' ? Infinity : concurrency,
    principal: settings.hasPrincipal
      ? ({ userId }) => {
          failIn('principal');
          return userId;
        }
      : undefined,
    onError: settings.hasOnError
      ? (error: any) =>
          (error.cause ?? error).code === '23505'
            ? new ToolError('That exists already.')
            : undefined
      : undefined,
    resultGroups: settings.resultGroups && (() => settings.resultGroups!),
    timeoutMs,
    ledger: ledgerOf(settings),
  });
  const client = new Anthropic({
    apiKey: settings.leaky === 'client' ? async () => failIn('client') ?? 'dummy' : 'dummy',
    baseURL: settings.claude,
    maxRetries: settings.hasDefaults ? undefined : 0,
    webhookKey: null,
    openTelemetry: false,
  });
  Runtime.install({ logger: new DefaultLogger('WARN') });
  const connection = await NativeConnection.connect({ address });
  if (settings.pageLog) logQueries(connection, settings.pageLog);
  const worker = await Worker.create({
    connection,
    identity: name,
    taskQueue,
    workflowBundle: toolsOnly ? undefined : { codePath: bundle },
    activities: toolhostActivities(host, toolsOnly ? undefined : client, {
      cacheChars: settings.cacheChars,
      outputs: { verdict: Verdict },
      mcpToken(server, { userId }) {
        failIn('mcpToken');
        return `token-of-${userId}-for-${server.name}`;
      },
    }),
    interceptors: { activity: settings.hurried ? [() => ({ inbound: hurry })] : [] },
    // Without Temporal's deadlock detector, which goes by the clock and so trips on a loaded machine.
    debugMode: true,
    ...(!settings.hasDefaults && { maxHeartbeatThrottleInterval: 500 }),
    stickyQueueScheduleToStartTimeout: settings.stickyTimeoutMs ?? 2000,
  });
  process.on('disconnect', () => process.exit());
  process.send!('ready');
  if (settings.standby) await once(process, 'message');
  await worker.run();
  process.exit();
}

void main();
