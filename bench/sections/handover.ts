import assert from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import { Anthropic } from '@anthropic-ai/sdk';
import { Param, Tool, ToolHost, userMessage } from 'toolhost';
import { reply, toolUse } from 'toolhost/testing';
import { duration, verdict } from '../report';
import type { Section } from '../report';
import { OFFLINE, REQUEST } from '../scripted-api';
import { prose } from '../stored-chats';

const RESULT_CHARS = 8192;
const CHANGES = 3;
const TARGET = 1.5;
// `wait` doubles its pauses, which would round each time up to the next of a few values.
const POLL_MS = 20;
const CHARS_PER_TOKEN = 4;

class Orders {
  @Tool('Gives an order.')
  order(@Param('id') id: string): string {
    return prose(id, RESULT_CHARS);
  }
}

/** Answers each message with a call and then text. Its usage follows the request's size, so summaries fall due. */
async function scriptedFetch(_url: unknown, init?: RequestInit): Promise<Response> {
  const body = init?.body as string;
  const last = JSON.stringify((JSON.parse(body) as { messages: unknown[] }).messages.at(-1));
  const id = /Find (\d+)/.exec(last)?.[1];
  const answer = last.includes('Write a summary')
    ? reply('They looked up orders.')
    : reply(id ? toolUse('order', { id }) : 'Found.');
  const usage = { ...answer.usage, input_tokens: Math.ceil(body.length / CHARS_PER_TOKEN) };
  return Response.json({ ...answer, usage });
}

interface Turn {
  ms: number;
  changesRun: boolean;
}

/** The turns of one chat, up to its third change of run. */
async function chat(address: string): Promise<Turn[]> {
  const { Client, Connection } = await import('@temporalio/client');
  const { NativeConnection, Worker } = await import('@temporalio/worker');
  const { startConversation, toolhostActivities } = await import('toolhost/temporal');
  const taskQueue = `toolhost-bench-${crypto.randomUUID()}`;
  const claude = new Anthropic({ ...OFFLINE, webhookKey: null, fetch: scriptedFetch });
  const connection = await NativeConnection.connect({ address });
  const worker = await Worker.create({
    connection,
    taskQueue,
    workflowsPath: require.resolve('toolhost/temporal/workflow'),
    activities: toolhostActivities(new ToolHost([new Orders()]), claude),
  });
  const temporal = new Client({ connection: await Connection.connect({ address }) });

  const turns: Turn[] = [];
  await worker.runUntil(async () => {
    const params = { ...REQUEST, messages: [userMessage('Find 0.')] };
    const options = { taskQueue, keepOpenMs: 600_000 };
    const conversation = await startConversation(temporal, params, options);
    await conversation.wait();
    const workflow = temporal.workflow.getHandle(conversation.workflowId);
    let { runId } = await workflow.describe();
    while (turns.filter(({ changesRun }) => changesRun).length < CHANGES) {
      const begun = performance.now();
      await conversation.resume({ message: `Find ${turns.length + 1}.` });
      let status;
      while ((status = await conversation.status()).status === 'running') await sleep(POLL_MS);
      const ms = performance.now() - begun;
      assert.equal(status.text, 'Found.', status.error);
      const now = await workflow.describe();
      turns.push({ ms, changesRun: now.runId !== runId });
      ({ runId } = now);
    }
    assert.equal((await conversation.messages()).length, 4 * (turns.length + 1));
    await workflow.terminate();
  });
  await Promise.all([connection.close(), temporal.connection.close()]);
  return turns;
}

function rowOf(name: string, turns: Turn[]): string[] {
  const changes = turns.filter(({ changesRun }) => changesRun).map(({ ms }) => ms);
  const others = turns.filter(({ changesRun }) => !changesRun).map(({ ms }) => ms);
  const ratio = changes.at(-1)! / changes[0]!;
  return [
    name,
    turns.flatMap(({ changesRun }, at) => (changesRun ? [at + 2] : [])).join(', '),
    duration(others.toSorted((a, b) => a - b)[others.length >> 1]!),
    duration(Math.max(...others)),
    changes.map(duration).join(', '),
    ratio.toFixed(2),
    verdict(TARGET, ratio <= TARGET),
  ];
}

/** The turns in which a chat with 8 KB results continues as new, on a real Temporal server. */
export const handover: Section = {
  title: 'Changes of run on Temporal',
  async measure() {
    const address = process.env.BENCH_TEMPORAL_ADDRESS;
    if (!address) return [[['Not run'], ['Set BENCH_TEMPORAL_ADDRESS to a Temporal server.']]];
    const { DefaultLogger, Runtime } = await import('@temporalio/worker');
    const logging = { filter: { core: 'ERROR', other: 'ERROR' } } as const;
    Runtime.install({ logger: new DefaultLogger('ERROR'), telemetryOptions: { logging } });
    const head = ['Chat', 'Changes at turns', 'Median turn', 'Slowest other turn', 'The changes'];
    return [[[...head, 'Third ÷ first', 'Target'], rowOf('Default options', await chat(address))]];
  },
};
