// Gives the support desk two conversations.
import { Conversations } from 'toolhost';
import { customer } from './server/auth';
import deskApp from './server/inspect';

async function main(): Promise<void> {
  const app = await (await deskApp()).init();
  const chat = app.get<Conversations>(Conversations);
  await chat.send('orders', 'Show my orders', { context: customer('customer-2') });
  const context = customer('customer-1');
  const { pending } = await chat.send('refund', 'Please refund order 1001', { context });
  await chat.decide('refund', { [pending[0]!.id]: { approved: true, by: 'manager' } }, { context });
  await app.close();
}

void main();
