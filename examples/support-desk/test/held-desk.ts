// The desk with no pauses, whose answers and exports a test can hold halfway. So no test races a clock.
import { EventEmitter, once } from 'node:events';
import { parseArgs } from 'node:util';
import { createApp } from '../server/app';
import { standIn } from '../server/chat/stand-in';
import { openDatabase } from '../server/database';
import type { Held } from './desk';

const changes = new EventEmitter();
let held: Held[] = [];

process.on('message', (next: Held[]) => {
  held = next;
  changes.emit('change');
  process.send!('done');
});

async function pass(what: Held, signal?: AbortSignal): Promise<void> {
  while (held.includes(what)) await once(changes, 'change', { signal });
}

async function main(): Promise<void> {
  const { port, data } = parseArgs({
    options: { port: { type: 'string' }, data: { type: 'string' } },
  }).values;
  let wasText = false;
  const app = await createApp({
    db: await openDatabase(data!),
    live: false,
    client: standIn(async (event) => {
      const mayHold = wasText;
      wasText = event.includes('text_delta');
      if (mayHold) await pass('answers');
    }),
    archive: async (step, signal) => step === 6 && pass('exports', signal),
  });
  await app.listen(Number(port), '127.0.0.1');
  process.on('SIGINT', () => {
    void app.close().then(() => process.exit(0));
  });
  process.on('disconnect', () => process.exit(1));
  console.log(`${await app.getUrl()}/`);
}

void main();
