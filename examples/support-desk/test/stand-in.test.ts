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
  assert.match(said('I want to change the address of 1003') as string, /^Tell me the order and/);
  assert.deepEqual(said('I want to send order 1003 to 2001 Test Lane'), [
    { id: 1003, address: '2001 Test Lane' },
  ]);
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
