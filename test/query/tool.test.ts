import { Tool, ToolHost } from 'toolhost';
import { fakeClaude, reply, toolUse } from 'toolhost/testing';
import { ask } from '../support/conversation';

class Shop {
  @Tool({ description: 'Lists orders.', maxResultChars: 500 })
  list() {
    return Array.from({ length: 100 }, (_, id) => ({ id, total: '0.10', note: id ? null : 'x' }));
  }
}

async function resultOf(query: object) {
  const list = toolUse('list');
  const call = toolUse('query_result', { id: list.id, ...query });
  const claude = fakeClaude([reply(list), reply(call), reply('Done.')]);
  const { messages } = await new ToolHost([new Shop()]).run(claude.client, ask('Go.'));
  return (messages.at(-2)!.content as any[])[0];
}

test.each([
  [{ where: { field: 'id', op: 'LT', value: '3' }, select: 'id' }, 3],
  [{ where: '[{"field":"total","op":"in","value":0.1}]', limit: '1' }, 100],
  [{ where: [{ field: 'note', op: 'eq', value: null }] }, 99],
  [{ path: null, where: null, search: null, sort: null, limit: null }, 100],
  [{ aggregate: [{ op: 'count', field: null }], sort: [{ field: 'count' }] }, 100],
  [{ search: 42, sort: 'id' }, 1],
])("the tool's schema lets %j through to be repaired", async (query, matched) => {
  expect((await resultOf(query)).content).toMatch(`{"matched":${matched},`);
});

test.each([
  [{ select: ['amount'] }, 'Fields: id (number), total (number)'],
  [{ filter: [] }, 'filter'],
  [{ where: [{ field: 'id', op: 'eq', value: 2 ** 60 }] }, 'text'],
])('Claude is told what is wrong with %j', async (query, words) => {
  expect(await resultOf(query)).toMatchObject({ is_error: true, content: expect.stringContaining(words) });
});
