import { assistantMessage, Param, Tool, ToolHost, userMessage, type HostOptions } from 'toolhost';
import { reply, thinking, toolUse } from 'toolhost/testing';
import { sleep } from '../support/conversation';

function setUp(options?: HostOptions) {
  const log: string[] = [];
  const step = async (label: string, ms: number) => {
    log.push(`+${label}`);
    await sleep(ms);
    log.push(`-${label}`);
    return label;
  };
  class Tools {
    @Tool('Waits.') wait(@Param('label') label: string, @Param('ms', { default: 1 }) ms: number) {
      return step(label, ms);
    }
    @Tool({ description: 'Waits alone.', sequential: true }) alone(@Param('label') label: string) {
      return step(label, 1);
    }
  }
  return { log, host: new ToolHost([Tools], options) };
}

const wait = (label: string, ms?: number) => toolUse('wait', { label, ms }, label);

function mostAtOnce(log: string[]) {
  let running = 0;
  return Math.max(...log.map((entry) => (running += entry.startsWith('+') ? 1 : -1)));
}

test('calls run side by side, and are answered in call order, failures too', async () => {
  const { host, log } = setUp();
  const answer = await host.respond(
    reply('Hm.', wait('a', 30), toolUse('nope', {}, 'x'), wait('b')),
  );
  expect(log.slice(0, 2)).toEqual(['+a', '+b']);
  expect(answer!.role).toBe('user');
  expect(answer!.content.map(({ tool_use_id, is_error }) => [tool_use_id, is_error])).toEqual([
    ['a', false],
    ['x', true],
    ['b', false],
  ]);
});

test.each([
  [undefined, 10],
  [2, 2],
])('concurrency %s runs %s at once', async (concurrency, most) => {
  const { host, log } = setUp({ concurrency });
  await host.respond(reply(...Array.from({ length: 25 }, (_, at) => wait(`c${at}`))));
  expect([mostAtOnce(log), log.length]).toEqual([most, 50]);
});

test('a sequential call runs alone, in reply order', async () => {
  const { host, log } = setUp();
  await host.respond(reply(wait('a', 5), toolUse('alone', { label: 's' }), wait('b'), wait('c')));
  expect(log.slice(0, 6)).toEqual(['+a', '-a', '+s', '-s', '+b', '+c']);
});

test('an abort still answers every call', async () => {
  const { host, log } = setUp({ concurrency: 1 });
  const controller = new AbortController();
  const answer = host.respond(reply(wait('a', 200), wait('b')), { signal: controller.signal });
  await sleep(1);
  controller.abort();
  expect((await answer)!.content.map(({ content }) => content)).toEqual([
    expect.stringContaining('may have taken effect'),
    expect.stringContaining('did not run'),
  ]);
  expect(log).toEqual(['+a']);
});

test('a reply with no calls gets null', async () => {
  expect(await setUp().host.respond(reply('Done.'))).toBeNull();
  expect(await setUp().host.respond(assistantMessage('Done.'))).toBeNull();
});

test('a message with no stop_reason runs its calls', async () => {
  expect((await setUp().host.respond(assistantMessage([wait('a')])))!.content[0]!.content).toBe(
    'a',
  );
});

test.each(['max_tokens', 'refusal', 'end_turn', null])(
  'after %s, calls are answered but not run',
  async (stop_reason) => {
    const { host, log } = setUp();
    const answer = await host.respond({ ...reply(wait('a')), stop_reason });
    expect(answer!.content).toEqual([
      expect.objectContaining({ tool_use_id: 'a', is_error: true }),
    ]);
    expect(log).toEqual([]);
  },
);

test('the message helpers keep every block but blank text', () => {
  const kept = [thinking(''), { type: 'novel', data: 1 }, wait('a', 1)];
  const whole = reply(' \n', ...kept);
  expect(assistantMessage(whole)).toEqual({ role: 'assistant', content: kept });
  expect(assistantMessage(whole.content)).toEqual({ role: 'assistant', content: kept });
  expect(userMessage('Hi \ud83d')).toEqual({ role: 'user', content: 'Hi \uFFFD' });
  expect(() => userMessage(undefined as never)).toThrow('A message is a string');
});

test('a lone result stays a result, so its call is answered', async () => {
  const result = await setUp().host.dispatch(wait('a', 1));
  expect(userMessage(result)).toEqual({ role: 'user', content: [result] });
  expect(() => userMessage([userMessage('Hi')] as never)).toThrow('A message is a string');
});

test('respond says what it takes', async () => {
  for (const wrong of [reply(wait('a')).content, wait('a'), Promise.resolve(reply()), undefined])
    await expect(setUp().host.respond(wrong as never)).rejects.toThrow('a whole reply, awaited');
});
