// A day at a shop's support desk: two customers, a restart, and a manager. See README.md.
import { connect } from '../shared/claude';
import { printLine } from '../shared/print';
import { createApp } from './app';
import { openDatabase, reopenDatabase } from './database';
import { eventPrinter } from './demo/print-events';
import { script } from './demo/script';
import { CUSTOMER_A, CUSTOMER_B, MANAGER, seed } from './demo/seed';
import { brokenCarrier, NotedPayments } from './demo/stand-ins';
import type { SupportDesk } from './desk/support-desk';
import { ShopError } from './shop/shop-error';

async function serveCustomers(desk: SupportDesk): Promise<void> {
  async function say(customerId: number, conversationId: number, message: string): Promise<void> {
    printLine('User', message);
    await desk.say(customerId, conversationId, message, eventPrinter()).catch(printRefusal);
  }

  console.log('Customer A signs in.');
  const conversationOfA = await desk.open(CUSTOMER_A);
  await say(CUSTOMER_A, conversationOfA, 'Where is my parcel?');
  await say(CUSTOMER_A, conversationOfA, 'My lamp arrived broken. Please refund it.');

  console.log('\nCustomer B signs in.');
  await say(CUSTOMER_B, await desk.open(CUSTOMER_B), 'Show me order 1001.');
  console.log("\nCustomer B writes to Customer A's conversation.");
  await say(CUSTOMER_B, conversationOfA, 'What did we talk about?');
}

async function workThroughQueue(desk: SupportDesk): Promise<void> {
  for (const call of await desk.queue(MANAGER)) {
    printLine('Queue', `${call.name}(${JSON.stringify(call.input)})`);
    for (const click of ['approves', 'approves again']) {
      printLine('Manager', click);
      await desk.decide(MANAGER, call, { approved: true }, eventPrinter()).catch(printRefusal);
    }
  }
}

function printRefusal(error: unknown): void {
  if (!(error instanceof ShopError)) throw error;
  printLine('Refused', error.message);
}

async function main(): Promise<void> {
  const outside = {
    client: connect(script),
    payments: new NotedPayments(),
    carrier: brokenCarrier,
    logError: (error: unknown, tool: string) => printLine('  log', `${tool}: ${String(error)}`),
  };
  let database = await openDatabase();
  await seed(database);
  await serveCustomers(createApp({ ...outside, database }).desk);

  console.log('\nThe app is built anew from its database, and a manager signs in.');
  database = await reopenDatabase(database);
  await workThroughQueue(createApp({ ...outside, database }).desk);
  printLine('Paid', `${JSON.stringify([...outside.payments.centsByKey.values()])} cents`);
  await database.destroy();
}

void main();
