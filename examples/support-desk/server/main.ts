import path from 'node:path';
import { parseArgs } from 'node:util';
import Anthropic from '@anthropic-ai/sdk';
import { createApp } from './app';
import { standIn } from './chat/stand-in';
import { openDatabase } from './database';

async function main(): Promise<void> {
  const { live, port, data } = parseArgs({
    options: {
      live: { type: 'boolean', default: false },
      port: { type: 'string', default: '4100' },
      data: { type: 'string', default: path.join(__dirname, '../../data') },
    },
  }).values;
  if (!/^\d+$/.test(port) || Number(port) > 65_535)
    throw new Error('--port must be a number from 0 to 65535.');
  if (live && !process.env.ANTHROPIC_API_KEY)
    throw new Error('--live needs an API key in the environment variable ANTHROPIC_API_KEY.');

  const db = await openDatabase(data);
  const app = await createApp({ db, client: live ? new Anthropic() : standIn(), live });
  await app.listen(Number(port), '127.0.0.1').catch(async (error: NodeJS.ErrnoException) => {
    await app.close();
    throw error.code === 'EADDRINUSE'
      ? new Error(`Port ${port} is in use. Choose another with --port.`)
      : error;
  });

  // npm passes Ctrl+C on, so the signal comes twice. The second must not cut the first one's work short.
  let stopping: Promise<void> | undefined;
  for (const signal of ['SIGINT', 'SIGTERM'])
    process.on(signal, () => void (stopping ??= app.close().then(() => process.exit(0))));

  const url = await app.getUrl();
  if (!live)
    console.log('A scripted stand-in answers, not Claude. Add `-- --live` for the real API.');
  console.log(`\nCustomer  ${url}/\nManager   ${url}/?as=manager\n\nPress Ctrl+C to stop.`);
}

main().catch((error: Error) => {
  console.error(error.message);
  process.exit(1);
});
