import assert from 'node:assert/strict';
import { test } from 'node:test';
import type Anthropic from '@anthropic-ai/sdk';
import { answer } from '../server/chat/stand-in-rules';

/** The calls of the stand-in's reply, or its text if it makes none. */
function replyTo(...messages: Anthropic.MessageParam[]) {
  const { content } = answer({ model: 'stand-in', max_tokens: 100, messages });
  const calls = content.flatMap((block) => (block.type === 'tool_use' ? [block.input] : []));
  return calls.length > 0 ? calls : (content[0] as Anthropic.TextBlock).text;
}

void test('only the words after "address" or "send" are taken for an address', () => {
  const said = (content: string) => replyTo({ role: 'user', content });
  assert.deepEqual(said('I want to change the address of 1003'), [{ id: 1003 }]);
  assert.deepEqual(said('I want to send order 1003 to 2001 Test Lane'), [
    { id: 1003, address: '2001 Test Lane' },
  ]);
});

void test('a refund is for the amount that was named, however it is written', () => {
  const order = JSON.stringify({ id: 1001, totalCents: 8000, refundedCents: 0 });
  const asked = (content: string) => {
    const [{ id }] = replyTo({ role: 'user', content }) as [{ id: number }];
    assert.equal(id, 1001);
    const said = replyTo(
      { role: 'user', content },
      {
        role: 'assistant',
        content: [{ type: 'tool_use', id: 'a', name: 'orders_get', input: { id } }],
      },
      { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'a', content: order }] },
    );
    return typeof said === 'string' ? said : (said[0] as { cents: number }).cents;
  };
  for (const amount of ['$20', '$ 20.00', '20 dollars', '€20', '20'])
    assert.equal(asked(`Refund ${amount} of order 1001`), 2000);
  assert.equal(asked('Refund order 1001 for $.50'), 50);
  assert.equal(asked('Refund order 1001 on Monday'), 8000);
  assert.equal(asked('Refund $-5 of order 1001'), 'I can refund up to $80.00 of order 1001.');
});

void test('an export is announced while another one runs', () => {
  const call = (id: string): Anthropic.MessageParam => ({
    role: 'assistant',
    content: [{ type: 'tool_use', id, name: 'export_orders', input: {} }],
  });
  const running = (id: string) => ({ type: 'tool_result', tool_use_id: id, status: 'running' });
  assert.equal(
    replyTo(call('a'), call('b'), { role: 'user', content: ['b', 'a'].map(running) as never }),
    'I have started the export. You can go on chatting while it runs.',
  );
});
