import { Conversations, Ctx, memoryStore, Param, Tool, ToolHost } from 'toolhost';
import type { ToolContext } from 'toolhost';
import { fakeClaude, reply, toolUse } from 'toolhost/testing';
import { rejection } from '../support/conversation';
import { params, resultsIn } from './stores/desk';

class Address {
  @Param({ type: String }) city!: string;
  @Param({ type: 'integer' }) floor!: number;
}

class Delivery {
  @Tool({ description: 'Asks the customer for an address.', answer: Address })
  askAddress(@Ctx() ctx: ToolContext) {
    return ctx.defer('The form is shown.');
  }

  @Tool('Waits for the bank.')
  charge(@Ctx() ctx: ToolContext) {
    return ctx.defer('The bank was asked.');
  }
}

async function waitingFor(tool: 'askAddress' | 'charge') {
  const host = new ToolHost([new Delivery()], { principal: (user: any) => user ?? 'ann' });
  const { name } = host.tools().find(({ name: one }) => one.startsWith(tool.slice(0, 3)))!;
  const claude = fakeClaude(({ messages }) =>
    reply(messages.length === 1 ? toolUse(name, {}) : 'Thanks.'),
  );
  const chat = new Conversations(host, claude.client, { params, store: memoryStore() });
  const { running } = await chat.send('c', 'Deliver it.');
  return { chat, id: running[0]!.id, told: () => resultsIn(claude.requests.at(-1)!.messages) };
}

test("Claude gets the owner's answer, repaired like an input, and only the first", async () => {
  const { chat, id, told } = await waitingFor('askAddress');
  expect(await chat.answer('c', id, { city: 'Oslo', floor: '3' })).toMatchObject({
    status: 'done',
  });
  await chat.answer('c', id, { city: 'Rome', floor: 1 });
  expect(told()).toEqual(['{"city":"Oslo","floor":3}']);
});

test("an invalid answer, or another user's, leaves the call open", async () => {
  const { chat, id } = await waitingFor('askAddress');
  expect(await rejection(chat.answer('c', id, { city: 'Oslo' }))).toMatchObject({
    code: 'INVALID_ANSWER',
    message: expect.stringContaining('floor'),
  });
  const stolen = chat.answer('c', id, { city: 'Oslo', floor: 3 }, { context: 'bob' });
  expect(await rejection(stolen)).toMatchObject({ code: 'NOT_OWNER' });
  expect((await chat.get('c'))!.running).toMatchObject([{ id }]);
});

test('an Error fails the call', async () => {
  const { chat, id, told } = await waitingFor('askAddress');
  await chat.answer('c', id, new Error('The form was closed.'));
  expect(told()).toEqual(['Error: The form was closed.']);
});

test.each([{ paid: true }, new Error('Never mind.')])(
  'a tool without `answer` takes none: %s',
  async (value) => {
    const { chat, id } = await waitingFor('charge');
    for (const callId of [id, 'toolu_none'])
      expect(await rejection(chat.answer('c', callId, value))).toMatchObject({
        code: 'NO_SUCH_CALL',
      });
    expect((await chat.get('c'))!.running).toMatchObject([{ id }]);
  },
);
