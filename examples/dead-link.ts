// The API cannot download an image. The chat goes on without it, and the transcript keeps it.
import { Conversations, memoryStore, ToolHost } from 'toolhost';
import type { RunEvent } from 'toolhost';
import { apiError, reply } from 'toolhost/testing';
import { connect, settings } from './shared/claude';

const url = 'https://example.com/expired/receipt.png';

async function main(): Promise<void> {
  const client = connect([
    apiError(400, 'Unable to download the file.'),
    reply('I cannot see the receipt. Could you send it again?'),
  ]);
  const chat = new Conversations(new ToolHost([]), client, {
    store: memoryStore(),
    params: settings,
  });
  const onEvent = (event: RunEvent): void => {
    if (event.type === 'recovery') console.log(event.description);
  };
  const message = [
    { type: 'image', source: { type: 'url', url } },
    { type: 'text', text: 'What is the total?' },
  ];
  console.log((await chat.send('receipts', message, { onEvent })).text);

  const transcript = await chat.get('receipts');
  console.log(`The transcript has the link: ${JSON.stringify(transcript?.messages).includes(url)}`);
  await chat.close();
}

void main();
