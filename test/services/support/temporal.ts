import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { Client, Connection, type WorkflowHandle } from '@temporalio/client';
import { historyToJSON } from '@temporalio/common/lib/proto-utils';
import { startConversation, type ConversationOptions } from 'toolhost/temporal';
import { ask } from '../../support/conversation';
import { cleanEnv } from '../../support/processes';
import type { WorkerSettings } from '../programs/worker';
import { Child, findProgram, freePort } from './children';
import { useEffects } from './effects';
import { useLoopbackClaude } from './loopback-claude';

type History = Awaited<ReturnType<WorkflowHandle['fetchHistory']>>;

const HOW_TO_INSTALL =
  "Install Temporal's CLI (micromamba install -c conda-forge temporalio-cli, or brew install temporal). `. .ci/install-services` does it with micromamba.";

/** Temporal's dev server on loopback for the length of a test file, with workers and a scripted Claude. */
export function useTemporal(serverSettings: Record<string, number> = {}) {
  const claude = useLoopbackClaude();
  const effects = useEffects();
  const workers: Child[] = [];
  const bundle = `${effects.file}.workflows.js`;
  let server: Child | undefined;
  let connection: Connection | undefined;

  const temporal = {
    claude,
    effects,
    address: '',
    client: undefined as unknown as Client,
    /** New for each test. */
    taskQueue: '',

    async worker(name: string, settings: Partial<WorkerSettings> = {}) {
      const { address, taskQueue } = temporal;
      const defaults = {
        name,
        address,
        taskQueue,
        claude: claude.url,
        effects: effects.file,
        bundle,
      };
      const worker = Child.program('worker', { ...defaults, ...settings });
      workers.push(worker);
      await worker.message();
      return worker;
    },

    start(options: ConversationOptions & { workflowId?: string } = {}, params: object = {}) {
      const { client, taskQueue } = temporal;
      return startConversation(client, { ...ask(), ...params }, { taskQueue, ...options });
    },

    history: ({ workflowId }: { workflowId: string }) =>
      temporal.client.workflow.getHandle(workflowId).fetchHistory(),

    /** The history of each run of a conversation, the first one first. */
    async histories({ workflowId }: { workflowId: string }) {
      const histories = [];
      let runId: string | undefined;
      do {
        const history = await temporal.client.workflow.getHandle(workflowId, runId).fetchHistory();
        histories.unshift(history);
        const started = history.events![0]!.workflowExecutionStartedEventAttributes!;
        runId = started.continuedExecutionRunId!;
      } while (runId);
      return histories;
    },

    /** Replays files or histories offline, and gives the errors. */
    async replay(histories: (string | History)[]): Promise<string[]> {
      const files = histories.map((history, at) => {
        if (typeof history === 'string') return history;
        writeFileSync(`${effects.file}.${at}.json`, historyToJSON(history));
        return `${effects.file}.${at}.json`;
      });
      const child = Child.program('replay', { files, bundle });
      return child.message().finally(() => child.stop());
    },

    /** Every payload in a conversation's history, as text. */
    async stored(conversation: { workflowId: string }) {
      const { events } = await temporal.history(conversation);
      const textOf = (value: any): string => {
        if (ArrayBuffer.isView(value)) return Buffer.from(value as Uint8Array).toString();
        return value && typeof value === 'object'
          ? Object.values(value).map(textOf).join('\n')
          : `${value}`;
      };
      return textOf(events);
    },
  };

  beforeAll(async () => {
    const program = findProgram('temporal', HOW_TO_INSTALL);
    const port = await freePort();
    temporal.address = `127.0.0.1:${port}`;
    const settings = Object.entries({
      'frontend.enableServerVersionCheck': false,
      ...serverSettings,
    })
      .map(([key, value]) => `--dynamic-config-value ${key}=${value}`)
      .join(' ');
    const args = `server start-dev --headless --ip 127.0.0.1 --port ${port} ${settings}`;
    const env = cleanEnv({ TEMPORAL_VERSION_CHECK_DISABLED: '1' });
    server = new Child(program, args.split(' '), { env });
    const bundler = Child.program('bundle', { file: bundle });
    await bundler.message().finally(() => bundler.stop());
    await server.until(() => server!.output.includes(`:${port}`));
    connection = await Connection.connect({ address: temporal.address, connectTimeout: 60_000 });
    temporal.client = new Client({ connection, identity: 'client' });
  });
  beforeEach(() => {
    temporal.taskQueue = randomUUID();
  });
  afterEach(() => Promise.all(workers.splice(0).map((worker) => worker.stop())));
  afterAll(async () => {
    await connection?.close();
    await server?.stop();
  });
  return temporal;
}
