// A conversation that outlives its worker: one worker takes it to an approval, and another finishes it.
import { randomUUID } from 'node:crypto';
import { Client } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { Param, Tool, ToolHost, userMessage } from 'toolhost';
import { openConversation, startConversation, toolhostActivities } from 'toolhost/temporal';
import { reply, toolUse } from 'toolhost/testing';
import { connect, lastResults, settings } from './shared/claude';
import { printConversation, printLine } from './shared/print';

class OrderTools {
  constructor(private readonly worker: string) {}

  @Tool({ description: 'Refunds an order in full.', needsApproval: true })
  refund(@Param('order_id') id: string): string {
    return `The ${this.worker} worker refunded order ${id}.`;
  }
}

async function main(address: string): Promise<void> {
  const claude = connect([
    reply('I will ask for approval.', toolUse('refund', { order_id: 'A-17' })),
    (request) => reply(lastResults(request).join()),
  ]);
  Runtime.install({ logger: new DefaultLogger('WARN') });
  const connection = await NativeConnection.connect({ address });
  const temporal = new Client({ connection });
  const taskQueue = 'toolhost-example';
  const workflowId = `refund-${randomUUID()}`;
  const createWorker = (name: string): Promise<Worker> =>
    Worker.create({
      connection,
      taskQueue,
      workflowsPath: require.resolve('toolhost/temporal/workflow'),
      activities: toolhostActivities(new ToolHost([new OrderTools(name)]), claude),
    });

  const first = await createWorker('first');
  const { pending } = await first.runUntil(async () => {
    const params = { ...settings, messages: [userMessage('Refund order A-17.')] };
    const conversation = await startConversation(temporal, params, { taskQueue, workflowId });
    return conversation.wait();
  });
  printLine('Pending', JSON.stringify(pending));
  console.log('\nNo worker is running now. The conversation waits in Temporal.\n');

  const second = await createWorker('second');
  await second.runUntil(async () => {
    const conversation = await openConversation(temporal, workflowId);
    const decisions = Object.fromEntries(pending.map(({ id }) => [id, true]));
    if (pending.length > 0) await conversation.resume({ decisions });
    await conversation.wait();
    printConversation(await conversation.messages());
  });
  await connection.close();
}

if (process.env.TEMPORAL_ADDRESS) {
  void main(process.env.TEMPORAL_ADDRESS);
} else {
  console.error('Run `temporal server start-dev`, and set TEMPORAL_ADDRESS to 127.0.0.1:7233.');
  process.exitCode = 1;
}
