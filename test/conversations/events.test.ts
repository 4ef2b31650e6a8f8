import { memoryStore } from 'toolhost';
import type { RunEvent } from 'toolhost';
import { desk } from './stores/desk';

const typesOf = (events: RunEvent[]) =>
  events.map(({ type }) => type).filter((type, at, all) => type !== all[at - 1]);
const endsOf = (events: RunEvent[]) => events.filter((one) => one.type === 'turn_end');

function listening() {
  const heard: RunEvent[] = [];
  const ids = new Set<string>();
  const onEvent = (id: string, event: RunEvent) => (ids.add(id), heard.push(event));
  return { heard, ids, ...desk(memoryStore(), { onEvent }) };
}

test("a turn's listener hears all of it, in order, and the constructor's none", async () => {
  const { chat, heard } = listening();
  const events: RunEvent[] = [];
  await chat.send('c', 'pay A', { onEvent: (event) => events.push(event) });
  const block = (type: string) => ['block_start', type, 'block_stop'];
  const request = (type: string) => [
    'request_start',
    ...block('thinking'),
    ...block(type),
    'message',
  ];
  expect(typesOf(events)).toEqual([
    ...request('tool_input'),
    'tool_call',
    'tool_result',
    ...request('text'),
    'turn_end',
  ]);
  expect(events.map((event) => ('json' in event ? event.json : '')).join('')).toBe('{"order":"A"}');
  expect(events.at(-1)).toEqual({ type: 'turn_end', status: 'done', text: 'Noted.' });
  expect(heard).toEqual([]);
});

test("what comes after a turn goes to the constructor's listener", async () => {
  const { chat, tools, heard, ids } = listening();
  const finish = tools.hold();
  const events: RunEvent[] = [];
  await chat.send('c', 'report A', { onEvent: (event) => events.push(event) });
  const count = events.length;
  tools.lastReport!.progress('40%');
  finish();
  await chat.close();
  expect(typesOf(events)).toContain('tool_running');
  expect(events).toHaveLength(count);
  expect(typesOf(heard).slice(0, 3)).toEqual(['progress', 'tool_result', 'request_start']);
  expect([[...ids], endsOf(heard)]).toMatchObject([['c'], [{ text: 'Noted.' }]]);
});

test("a turn in which Claude says nothing does not repeat Claude's last answer", async () => {
  const { chat, heard } = listening();
  const { running } = await chat.send('c', 'ship A', { messageId: 'm1' });
  await chat.send('c', 'ship A', { messageId: 'm1' });
  await chat.complete('c', running[0]!.id, 'Shipped.');
  await chat.complete('c', running[0]!.id, 'Shipped.');
  expect(endsOf(heard).map(({ text }) => text)).toEqual(['Noted.', '', 'Noted.', '']);
});

test('a summary is announced, and its text is not heard', async () => {
  const { chat } = desk(memoryStore(), { compact: { atTokens: 1 } });
  await chat.send('c', 'Hi.');
  const events: RunEvent[] = [];
  await chat.send('c', 'Hi again.', { onEvent: (event) => events.push(event) });
  expect(events.slice(0, 2)).toEqual([
    { type: 'compaction', phase: 'started' },
    { type: 'compaction', phase: 'done' },
  ]);
  expect(events.map((event) => (event.type === 'text' ? event.text : '')).join('')).toBe('Noted.');
});

test('replies are streamed only if someone listens', async () => {
  const { chat, claude } = desk(memoryStore(), { onEvent: undefined });
  await chat.send('c', 'Hi.');
  await chat.send('c', 'Hi again.', { onEvent: () => undefined });
  expect(claude.requests.map(({ stream }) => stream)).toEqual([undefined, true]);
});

test('a listener that throws gets a warning, and the turn goes on', async () => {
  const warn = jest.spyOn(process, 'emitWarning').mockImplementation(() => undefined);
  const onEvent = () => Promise.reject(new Error('The socket is closed.'));
  const { status } = await desk(memoryStore()).chat.send('c', 'pay A', { onEvent });
  expect(status).toBe('done');
  expect(warn).toHaveBeenCalledWith('onEvent failed.', {
    type: 'ToolhostWarning',
    code: 'HOOK_FAILED',
    detail: expect.stringContaining('The socket is closed.'),
  });
  warn.mockRestore();
});
