import Anthropic from '@anthropic-ai/sdk';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { memoryLedger, ToolHost, type Ledger } from 'toolhost';
import { toolhostActivities } from 'toolhost/temporal';
import { Shop, type ShopSettings } from './shop';

export interface WorkerSettings extends ShopSettings {
  address: string;
  taskQueue: string;
  claude: string;
  toolsOnly?: boolean;
  concurrency?: number;
  hasPrincipal?: boolean;
  /** Gives the host a ledger, whose first so many claims fail. */
  ledgerFailures?: number;
}

const settings: WorkerSettings = JSON.parse(process.argv[2]!);

function unsteadyLedger(failures: number): Ledger {
  const ledger = memoryLedger();
  return {
    ...ledger,
    claim: (...args) =>
      failures-- > 0 ? Promise.reject(new Error('The ledger is down.')) : ledger.claim(...args),
  };
}

async function main() {
  const { name, address, taskQueue, toolsOnly, concurrency, ledgerFailures } = settings;
  const host = new ToolHost<{ userId: string }>([new Shop(settings)], {
    concurrency,
    principal: settings.hasPrincipal ? ({ userId }) => userId : undefined,
    ledger: ledgerFailures === undefined ? undefined : unsteadyLedger(ledgerFailures),
  });
  const client = new Anthropic({
    apiKey: 'dummy',
    baseURL: settings.claude,
    maxRetries: 0,
    webhookKey: null,
    openTelemetry: false,
  });
  Runtime.install({ logger: new DefaultLogger('WARN') });
  const worker = await Worker.create({
    connection: await NativeConnection.connect({ address }),
    identity: name,
    taskQueue,
    workflowsPath: toolsOnly ? undefined : require.resolve('./workflows'),
    activities: toolhostActivities(host, toolsOnly ? undefined : client, {
      mcpToken: (server, { userId }) => `token-of-${userId}-for-${server.name}`,
    }),
    maxHeartbeatThrottleInterval: 500,
    stickyQueueScheduleToStartTimeout: 2000,
  });
  process.on('disconnect', () => process.exit());
  process.send!('ready');
  await worker.run();
  process.exit();
}

void main();
