import { IsInt, IsOptional, IsEmail, Min } from 'class-validator';
import { z } from 'zod';
import { Conversations, Ctx, memoryStore, Tool, ToolHost, type ToolContext } from 'toolhost';
import { fakeClaude, reply, toolUse, type ScriptEntry } from 'toolhost/testing';
import { rejection } from '../../support/conversation';
import { lines } from './support';

class Amount {
  @IsInt() @Min(1) count!: number;
  @IsOptional() @IsEmail() email?: string;
}

class Desk {
  @Tool({ description: 'Asks how many.', answer: Amount })
  howMany(@Ctx() ctx: ToolContext) {
    return ctx.defer('Asked.');
  }
  @Tool({ description: 'Asks where.', answer: z.object({ city: z.string() }), background: true })
  async where(@Ctx() ctx: ToolContext) {
    return ctx.defer('Asked.');
  }
  @Tool('Checks a payment.')
  check(@Ctx() ctx: ToolContext) {
    return ctx.defer('Checking.');
  }
}

const howMany = (id = 'q1') => reply(toolUse('how_many', {}, id));

function desk(script: ScriptEntry[], asyncTools = false, maxTurns?: number) {
  const claude = fakeClaude(script);
  const params = { model: 'claude-sonnet-5-6', max_tokens: 1024 };
  const chat = new Conversations(new ToolHost([Desk], { asyncTools }), claude.client, {
    params,
    store: memoryStore(),
    maxTurns,
  });
  return { chat, claude };
}

test('a running call gives its schema, and takes a value that is repaired like an input', async () => {
  const { chat, claude } = desk([howMany(), reply('Two, then.')]);
  await chat.send('c', 'Order');

  const { running } = (await chat.get('c'))!;
  const result = await chat.answer('c', 'q1', { count: '2', email: '' });
  await chat.answer('c', 'q1', { count: 3 });

  expect(running).toMatchObject([
    { id: 'q1', answer: { required: ['count'], properties: { count: { minimum: 1 } } } },
  ]);
  expect(lines(result.messages).slice(2)).toEqual(['q1 = {"count":2}', 'assistant: Two, then.']);
  expect(claude.requests).toHaveLength(2);
});

test.each([
  [{ count: 0 }, /count: /],
  [{ count: 1, isAdmin: true }, /isAdmin/],
  [undefined, /count: /],
  ['two', /answer: /],
])('%j is refused, and the call stays open', async (value, message) => {
  const { chat } = desk([howMany()]);
  await chat.send('c', 'Order');

  expect(await rejection(chat.answer('c', 'q1', value))).toMatchObject({
    code: 'INVALID_ANSWER',
    message: expect.stringMatching(message),
  });
  expect((await chat.get('c'))!.running).toHaveLength(1);
});

test('a call of a tool without answer takes none, whether it is open or cancelled', async () => {
  const { chat } = desk([reply(toolUse('check', {}, 'p1')), reply('Ok.')]);
  const codeOf = async (id: string) => (await rejection(chat.answer('c', id, { paid: true }))).code;

  expect((await chat.send('c', 'Pay')).running).toEqual([{ id: 'p1', name: 'check', input: {} }]);
  expect([await codeOf('p1'), await codeOf('other')]).toEqual(['NO_SUCH_CALL', 'NO_SUCH_CALL']);
  await chat.send('c', 'Never mind');
  expect(await codeOf('p1')).toBe('NO_SUCH_CALL');
});

test('with async tools, a background question stays open while the chat goes on', async () => {
  const { chat } = desk(
    [reply(toolUse('where', {}, 'q1')), reply('Fill it in.'), reply('Hello.'), reply('Oslo.')],
    true,
  );
  await chat.send('c', 'Order');

  expect((await chat.send('c', 'Hi')).running).toMatchObject([{ answer: { required: ['city'] } }]);
  expect(lines((await chat.answer('c', 'q1', { city: 'Oslo' })).messages)).toContain(
    'q1 = {"city":"Oslo"}',
  );
});

test('an Error fails the call, as when a tool in the page has failed', async () => {
  const { chat } = desk([howMany(), reply('Sorry.')]);
  await chat.send('c', 'Order');

  const { messages } = await chat.answer('c', 'q1', new Error('No camera.'));

  expect(lines(messages)).toContain('q1 = Error: No camera.');
});

test('each answer gives Claude new turns', async () => {
  const { chat } = desk([howMany('q1'), howMany('q2'), reply('Thanks.')], false, 1);
  await chat.send('c', 'Order');
  await chat.answer('c', 'q1', { count: 1 });

  expect((await chat.answer('c', 'q2', { count: 1 })).text).toBe('Thanks.');
});

test('an answer that is no type is a definition error', () => {
  class Wrong {
    @Tool({ description: 'Asks.', answer: { type: 'object' } as never })
    ask() {}
  }

  expect(() => new ToolHost([Wrong])).toThrow("Wrong.ask's answer");
});
