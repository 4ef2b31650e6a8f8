import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { Client, Connection, type WorkflowHandle } from '@temporalio/client';
import { historyToJSON } from '@temporalio/common/lib/proto-utils';
import { temporal as proto } from '@temporalio/proto';
import { startConversation } from 'toolhost/temporal';
import { ask } from '../../support/conversation';
import { cleanEnv } from '../../support/processes';
import type { WorkerSettings } from '../programs/worker';
import { Child, findProgram, freePort } from './children';
import { useEffects } from './effects';
import { useLoopbackClaude, withoutCacheMarks } from './loopback-claude';
import { buildPrograms, startProgram } from './temporal-programs';

type History = Awaited<ReturnType<WorkflowHandle['fetchHistory']>>;

// On a loaded machine, a test takes ten times as long.
jest.setTimeout(1_800_000);

const DEADLINE_EXCEEDED = 4;
const HOW_TO_INSTALL =
  "Install Temporal's CLI (micromamba install -c conda-forge temporalio-cli, or brew install temporal). `. .ci/install-services` does it with micromamba.";

/** Temporal's dev server on loopback for the length of a test file, with workers and a scripted Claude. */
export function useTemporal(
  serverSettings: Record<string, number> = {},
  { isOnDisk = false } = {},
) {
  const claude = useLoopbackClaude(withoutCacheMarks);
  const effects = useEffects();
  const workers: Child[] = [];
  let programs: string;
  let server: Child | undefined;
  const connections: Connection[] = [];
  // Fetches histories of any size. `client` keeps the default limit, as an app's would.
  let reader: Client;

  const temporal = {
    claude,
    effects,
    address: '',
    client: undefined as unknown as Client,
    /** New for each test. */
    taskQueue: '',

    async worker(name: string, settings: Partial<WorkerSettings> = {}) {
      const { address, taskQueue } = temporal;
      const defaults = { name, address, taskQueue, claude: claude.url, effects: effects.file };
      const worker = startProgram(programs, 'worker', { ...defaults, ...settings });
      workers.push(worker);
      await worker.message();
      return worker;
    },

    start(options: Partial<Parameters<typeof startConversation>[2]> = {}, params: object = {}) {
      const { client, taskQueue } = temporal;
      return startConversation(client, { ...ask(), ...params }, { taskQueue, ...options });
    },

    /** Kills the server, and gives the function that starts it again. It must be on disk. */
    async killServer() {
      await server!.stop();
      return startServer;
    },

    /** For queries that replay a large history. On a loaded machine, the server may give up on one. */
    async patiently<T>(action: () => Promise<T>): Promise<T> {
      for (let attempt = 1; ; attempt++) {
        try {
          return await temporal.client.withDeadline(Date.now() + 600_000, action);
        } catch (error: any) {
          if (error.cause?.code !== DEADLINE_EXCEEDED || attempt === 3) throw error;
        }
      }
    },

    history: ({ workflowId }: { workflowId: string }) =>
      reader.workflow.getHandle(workflowId).fetchHistory(),

    /** The history of each run of a conversation, the first one first. */
    async histories({ workflowId }: { workflowId: string }) {
      const histories = [];
      let runId: string | undefined;
      do {
        const history = await reader.workflow.getHandle(workflowId, runId).fetchHistory();
        histories.unshift(history);
        const started = history.events![0]!.workflowExecutionStartedEventAttributes!;
        runId = started.continuedExecutionRunId!;
      } while (runId);
      return histories;
    },

    /**
     * Replays files or histories offline, and gives the errors. To make fixtures, run one test with
     * SAVE_HISTORIES set to a folder.
     */
    async replay(histories: (string | History)[]): Promise<string[]> {
      const files = histories.map((history, at) => {
        if (typeof history === 'string') return history;
        const name = `${temporal.taskQueue}.${at}`;
        const folder = process.env.SAVE_HISTORIES;
        if (folder) writeFileSync(path.join(folder, `${name}.json`), `${historyToJSON(history)}\n`);
        // For a large history, JSON takes many times as long.
        const file = `${effects.file}.${name}.binpb`;
        writeFileSync(file, proto.api.history.v1.History.encode(history).finish());
        return file;
      });
      const child = startProgram(programs, 'replay', { files });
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

  async function connect(channelArgs: Record<string, number>) {
    const { address } = temporal;
    const connection = await Connection.connect({ address, channelArgs, connectTimeout: 60_000 });
    connections.push(connection);
    return new Client({ connection, identity: 'client' });
  }

  async function startServer() {
    const program = findProgram('temporal', HOW_TO_INSTALL);
    const [, port] = temporal.address.split(':');
    const settings = Object.entries({
      'frontend.enableServerVersionCheck': false,
      // By default, each timer and retry takes at least a second.
      'history.timerProcessorMaxTimeShift': '"10ms"',
      ...serverSettings,
    })
      .map(([key, value]) => `--dynamic-config-value ${key}=${value}`)
      .join(' ');
    const args = `server start-dev --headless --ip 127.0.0.1 --port ${port} ${settings}`;
    const storage = isOnDisk ? ['--db-filename', `${effects.file}.db`] : [];
    const env = cleanEnv({ TEMPORAL_VERSION_CHECK_DISABLED: '1' });
    server = new Child(program, [...args.split(' '), ...storage], { env });
    await server.until(() => server!.output.includes(`:${port}`));
  }

  beforeAll(async () => {
    temporal.address = `127.0.0.1:${await freePort()}`;
    [programs] = await Promise.all([buildPrograms(), startServer()]);
    temporal.client = await connect({});
    reader = await connect({ 'grpc.max_receive_message_length': -1 });
  });
  beforeEach(() => {
    temporal.taskQueue = randomUUID();
  });
  afterEach(() => Promise.all(workers.splice(0).map((worker) => worker.stop())));
  afterAll(async () => {
    await Promise.all(connections.map((connection) => connection.close()));
    await server?.stop();
  });
  return temporal;
}
