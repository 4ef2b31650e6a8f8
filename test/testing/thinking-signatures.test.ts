import { fakeClaude, reply, thinking } from 'toolhost/testing';
import { assistant, call, chat, hi, result, text, tool, user } from './requests';

const mark = { cache_control: { type: 'ephemeral' } };
const opening = () => ({
  ...chat(hi, assistant(call('a', { input: { x: 1, y: 2 } })), user(result('a'))),
  system: 'Be brief.',
  tools: [tool()],
});

/** Sends `opening`, then its follow-up after `edit` has had it. */
async function followUp(edit: (body: any) => unknown, block: any = thinking('Hm')) {
  const first = reply(' ', block, 'Done');
  const { client } = fakeClaude([first, reply('Bye')]);
  await client.messages.create(opening() as any);
  const body: any = opening();
  body.messages.push(assistant({ ...block }, text('Done')), user(text('Thanks')));
  body.messages = JSON.parse(JSON.stringify(body.messages));
  edit(body);
  return client.messages.create(body);
}

test.each<[string, (body: any) => unknown, string]>([
  ['a tool is added', (body) => body.tools.push(tool({ name: 'b' })), 'tools'],
  ['the tools are dropped', (body) => delete body.tools, 'tools'],
  ['the system prompt changes', (body) => (body.system = 'Be kind.'), 'system'],
  ['an input changes', (body) => (body.messages[1].content[0].input.x = 2), 'messages.1.content.0'],
  [
    'an input gains a key named cache_control',
    (body) => Object.assign(body.messages[1].content[0].input, mark),
    'messages.1.content.0',
  ],
  [
    'a result is trimmed',
    (body) => (body.messages[2].content[0].content = 'o'),
    'messages.2.content.0',
  ],
  ['old messages are dropped', (body) => body.messages.splice(1, 2), 'messages.1.content.0'],
  ['a message is slipped in', (body) => body.messages.splice(3, 0, hi), 'messages.3.content.0'],
  [
    'the thinking is edited',
    (body) => (body.messages[3].content[0].thinking = ''),
    'messages.3.content.0',
  ],
])('refuses when %s', async (_name, edit, path) => {
  await expect(followUp(edit)).rejects.toMatchObject({
    status: 400,
    apiMessage: expect.stringContaining(`invalid signature: ${path} changed`),
  });
});

test('redacted thinking binds too', async () => {
  const redacted = { type: 'redacted_thinking', data: 'abc' };

  await expect(followUp((body) => delete body.system, redacted)).rejects.toThrow('system changed');
});

test.each<[string, (body: any) => unknown]>([
  ['only blank text is dropped', () => {}],
  ['keys are reordered', (body) => (body.messages[1].content[0].input = { y: 2, x: 1 })],
  ['a tool gets a breakpoint', (body) => Object.assign(body.tools[0], mark)],
  ['system becomes a block with a breakpoint', (body) => (body.system = [text(body.system, mark)])],
  [
    'a result gets a breakpoint',
    (body) => (body.messages[2].content[0].content = [text('ok', mark)]),
  ],
  ['output_config changes', (body) => (body.output_config = { effort: 'low' })],
  ['a message becomes a string', (body) => (body.messages[0].content = 'Hi')],
  [
    'all thinking is removed',
    (body) => Object.assign(body, { system: 'New' }).messages[3].content.shift(),
  ],
  ['the whole history is replaced', (body) => (body.messages = [user(text('A summary'))])],
  ['tool_choice changes', (body) => (body.tool_choice = { type: 'none' })],
  [
    'the block was not handed out here',
    (body) => Object.assign(body, { system: 'New' }).messages[3].content.splice(0, 1, thinking('')),
  ],
])('accepts when %s', async (_name, edit) => {
  expect((await followUp(edit)).content).toMatchObject([{ text: 'Bye' }]);
});

test('one scripted block can serve two conversations', async () => {
  const thought = reply(thinking('Hm'), 'Hello');
  const { client } = fakeClaude([thought, thought, reply('A'), reply('B')]);
  const send = (system: string, ...later: unknown[]) =>
    client.messages.create({ ...chat(hi, ...later), system });
  await send('A');
  await send('B');

  for (const system of ['A', 'B']) {
    const { content } = await send(system, assistant(...thought.content), hi);
    expect(content).toMatchObject([{ text: system }]);
  }
});

test('consecutive user messages are one turn, and earlier thinking cannot go alone', async () => {
  const { client } = fakeClaude(() => reply(thinking('Hm'), 'Done'));
  const send = async (...messages: unknown[]) =>
    assistant(...(await client.messages.create(chat(...messages))).content);
  const first = await send(hi, hi);
  const merged = user(text('Hi'), text('Hi'));
  const second = await send(merged, first, hi);

  await expect(send(merged, assistant(text('Done')), hi, second, hi)).rejects.toThrow(
    'messages.3.content.0: invalid signature: messages.1.content.0 changed',
  );
});
