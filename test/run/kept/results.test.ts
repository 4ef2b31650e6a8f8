import { Content, memoryLedger, Tool, ToolHost } from 'toolhost';
import type { HostOptions, ResumeOptions, RunResult } from 'toolhost';
import { fakeClaude, reply, toolUse } from 'toolhost/testing';
import { ask, sleep, stored } from '../../support/conversation';
import { blocksOf, calling, counting, obedient, ordersOf, PREVIEW, querying } from './support';
import { ROWS, rowsIn, Shop, toolNames } from './support';

function app(hostOptions: HostOptions = {}, options: ResumeOptions = {}, params: object = {}) {
  const shop = new Shop();
  const host = new ToolHost([shop], { ledger: memoryLedger(), ...hostOptions });
  const claude = obedient();
  let last: RunResult | undefined;
  const resume = async (given: ResumeOptions, on = host) =>
    (last = await on.resume(claude.client, stored(last!.state), { ...options, ...given }));
  const say = async (message: string, on = host) =>
    last
      ? resume({ message }, on)
      : (last = await host.run(claude.client, { ...ask(message), ...params }, options));
  const resultOf = (id: string) =>
    last!.messages.flatMap(blocksOf).findLast((block) => block.tool_use_id === id).content;
  const count = async (id: string, name?: string) => rowsIn((await say(counting(id, name))).text);
  return { shop, host, claude, say, resume, resultOf, count };
}

describe('a result over the cap', () => {
  test('is kept whole, and Claude gets a preview and the query tool', async () => {
    const { say, resultOf, count, claude } = app();
    await say(calling('list', 'a'));
    expect(resultOf('a')).toMatch(PREVIEW);
    expect(resultOf('a').length).toBeLessThanOrEqual(8000);
    expect(await count('a')).toEqual([['ann', ROWS]]);
    const [first, ...later] = claude.requests.map(toolNames);
    expect(first).not.toContain('query_result');
    for (const names of later) expect(names).toEqual([...first!, 'query_result']);
  });

  test('has a preview within a smaller cap', async () => {
    const { say, resultOf } = app({ maxResultChars: 1000 });
    await say(calling('list', 'a'));
    expect(resultOf('a')).toMatch(PREVIEW);
    expect(resultOf('a').length).toBeLessThanOrEqual(1000);
  });

  test('keeps its caption and its files', async () => {
    const { say, resultOf, count } = app();
    await say(calling('chart', 'a'));
    expect(resultOf('a')).toMatchObject([
      { text: 'Orders by day' },
      { text: expect.stringMatching(PREVIEW) },
      { type: 'image' },
    ]);
    expect(await count('a')).toEqual([['ann', ROWS]]);
  });

  test('is one list if it has a block for each row', async () => {
    const { shop, say, count } = app();
    shop.value = ordersOf('ann').map(({ id, owner }) =>
      Content.text(JSON.stringify({ id, owner })),
    );
    await say(calling('list', 'a'));
    expect(await count('a')).toEqual([['ann', ROWS]]);
  });

  test('is kept from the background, from a deferred call and after a timeout', async () => {
    const { shop, say, resume, count } = app();
    await say(calling('dump', 'a', 'background'));
    await say(calling('later', 'b'));
    await resume({ results: { b: ordersOf('deferred') } });
    const open = shop.hold();
    await say(calling('move', 'c', 'late'));
    open();
    await sleep(20);
    await say('Any news?');
    expect(await count('a')).toEqual([['background', ROWS]]);
    expect(await count('b')).toEqual([['deferred', ROWS]]);
    expect(await count('c')).toEqual([['late', ROWS]]);
  });

  test('brings the tool even if only a notice tells of it', async () => {
    const { shop, say, claude } = app();
    const open = shop.hold();
    await say(calling('move', 'a'));
    open();
    await sleep(20);
    await say('Any news?');
    expect(toolNames(claude.requests.at(-1)!)).toContain('query_result');
  });

  test('reaches events and middleware as its preview, which a ledger replays', async () => {
    const seen: unknown[] = [];
    const layer = Object.assign((_: unknown, next: () => unknown) => next(), {
      onCall: ({ result }: any) => void seen.push(result.content),
    });
    const onEvent = (event: any) => event.type === 'tool_result' && seen.push(event.result.content);
    const { shop, host, claude, say, resume, count } = app({ middleware: [layer] }, { onEvent });
    const { state } = await say(calling('archive', 'a'));
    // This run's state is lost, as in a crash between keeping and saving.
    await host.resume(claude.client, state, { decisions: { a: true } });
    await resume({ decisions: { a: true } });
    expect(shop.runs).toBe(1);
    expect(seen).toEqual([expect.stringMatching(PREVIEW), seen[0]]);
    expect(await count('a')).toEqual([['ann', ROWS]]);
  });

  const huge = () => Array(2100).fill({ text: 'x'.repeat(10_000) });
  test.each([
    ['a list', huge],
    ['a text', () => 'x'.repeat(20_000_001)],
    ['a list beside a caption', () => [Content.text('Caption'), huge()]],
  ])('is cut, and not kept in part, if it is %s of over 20 million characters', async (_, make) => {
    const { shop, say, resultOf, claude } = app();
    shop.value = make();
    await say(calling('list', 'a'));
    const texts = blocksOf({ role: 'user', content: resultOf('a') }).map(({ text }) => text);
    expect(texts.join('').length).toBeLessThanOrEqual(100_000);
    expect(texts.join('')).toContain('left out]');
    expect(toolNames(claude.requests.at(-1)!)).not.toContain('query_result');
  });

  test('is cut by dispatch, and whole for code execution', async () => {
    const { host } = app();
    const call = toolUse('list', { owner: 'ann' });
    expect((await host.dispatch(call)).content).toMatch(/more items left out\]"\]$/);
    const caller = { type: 'code_execution_20260120', tool_id: 'srv' };
    const { content } = await host.dispatch({ ...call, caller });
    expect(JSON.parse(content as string)).toHaveLength(ROWS);
  });

  test('is cut if it is of search results, beside which the API takes no text', async () => {
    const { shop, say, resultOf } = app();
    shop.value = Content.searchResult({ source: 's', title: 't', content: 'x'.repeat(200_000) });
    await say(calling('list', 'a'));
    expect(resultOf('a')[0].content[0].text).toMatch(/^x{99000,99999}… \[/);
  });
});

describe('a hidden field', () => {
  const probes = (field: string) => [
    { select: [field] },
    { where: [{ field, op: 'contains', value: 'margin-7' }] },
    { sort: { field } },
    { groupBy: [field], aggregate: [{ op: 'count' }] },
    { aggregate: [{ op: 'max', field }] },
  ];

  test('can be neither read nor probed', async () => {
    const { say, claude } = app();
    await say(calling('list', 'a'));
    expect(rowsIn((await say(querying({ id: 'a', limit: 1 }))).text)).toEqual([[0, 'ann']]);
    const matched = async (search: string) =>
      JSON.parse((await say(querying({ id: 'a', search }))).text).matched;
    expect([await matched('ann'), await matched('margin-7')]).toEqual([ROWS, 0]);
    for (const [at, probe] of probes('margin').entries()) {
      const { text } = await say(querying({ id: 'a', ...probe }));
      const never = await say(querying({ id: 'a', ...probes('zzzzzz')[at] }));
      expect(text).toMatch(/^Error/);
      expect(text.replaceAll('margin', 'zzzzzz')).toBe(never.text);
    }
    expect(JSON.stringify(claude.requests)).not.toContain('7731');
  });

  test('is withheld far past the cap of a text too', async () => {
    const { shop, say } = app();
    shop.value = `${'A line of the log.\n'.repeat(10_000)}Sent {"password":"hunter2-7731"}`;
    await say(calling('list', 'a'));
    const found = async (search: string) => (await say(querying({ id: 'a', search }))).text;
    expect(JSON.parse(await found('Sent')).matched).toBe(1);
    expect(await found('Sent')).not.toContain('7731');
    expect(JSON.parse(await found('hunter2')).matched).toBe(0);
  });
});

describe('a query', () => {
  test('is repaired and checked, and audited like any call', async () => {
    const names: string[] = [];
    const { say } = app({ onCall: ({ name, outcome }) => void names.push(`${name} ${outcome}`) });
    await say(calling('list', 'a'));
    const { text, calls } = await say(querying({ id: 'a', limit: '2', select: 'id' }));
    expect(rowsIn(text)).toEqual([[0], [1]]);
    expect(calls[0]!.repairs).toHaveLength(2);
    const where = [{ field: 'id', op: 'like', value: 1 }];
    expect((await say(querying({ id: 'a', where }))).text).toMatch(/Invalid input\nwhere\[0\]\.op/);
    expect((await say(querying({}))).text).toMatch(/Invalid input\nid/);
    expect(names.slice(1, 3)).toEqual(['query_result ok', 'query_result invalid']);
  });

  test('may compare with null, and have null for a part that it does not use', async () => {
    const { shop, say } = app();
    shop.value = ordersOf('ann').map(({ id }) => ({ id, paidAt: id === 7 ? null : '2026-01-01' }));
    await say(calling('list', 'a'));
    const where = { field: 'paidAt', op: 'eq', value: null };
    const { text } = await say(querying({ id: 'a', where, sort: null, search: null }));
    expect(rowsIn(text)).toEqual([[7, null]]);
  });

  test('reaches only its own conversation, and each use of a call id', async () => {
    const { host, say, count } = app();
    await say(calling('list', 'a', 'first'));
    await say(calling('list', 'a', 'second'));
    expect([await count('a'), await count('a:2')]).toEqual([[['first', ROWS]], [['second', ROWS]]]);

    const { client } = obedient();
    const { state } = await host.run(client, ask(calling('list', 'b', 'bob')));
    const { text } = await host.resume(client, state, { message: counting('a') });
    expect(text).toMatch(/No result is kept under the id "a"\. .* "b"\./);
  });

  test('of a result that is gone says whether to call its tool again', async () => {
    const { say, resume } = app();
    await say(calling('list', 'a'));
    await say(calling('archive', 'b'));
    await resume({ decisions: { b: true } });
    const elsewhere = app().host;
    expect((await say(counting('a'), elsewhere)).text).toMatch(/no longer kept. It is safe to/);
    expect((await say(counting('b'), elsewhere)).text).toMatch(/no longer kept.*do not call it/);
  });

  test('finds only the results that fit in memory, those used last', async () => {
    const { shop, say } = app();
    shop.value = `${'x'.repeat(999)}\n`.repeat(18_000);
    const isKept = async (id: string) =>
      !(await say(querying({ id, limit: 1 }))).text.startsWith('Error');
    for (const id of ['a', 'b']) await say(calling('list', id));
    expect(await isKept('a')).toBe(true);
    await say(calling('list', 'c'));
    expect([await isKept('a'), await isKept('b'), await isKept('c')]).toEqual([true, false, true]);
  });
});

describe('the query tool', () => {
  test('leaves a chat of small results with the bytes of a loop by hand', async () => {
    const script = () => [reply({ ...toolUse('list', { owner: 'ann' }), id: 'a' }), reply('Done.')];
    const { shop, host } = app({ asyncTools: false });
    // Exactly as long as the cap.
    shop.value = 'x'.repeat(100_000);
    const [ours, byHand] = [fakeClaude(script()), fakeClaude(script())];
    await host.run(ours.client, ask(), { cache: false });

    const { messages, ...params } = ask();
    const request = { messages, ...params, tools: host.tools() };
    const { content } = await byHand.client.messages.create(request);
    const results = (await host.respond({ content }))!;
    const history = [...messages, { role: 'assistant' as const, content }, results];
    await byHand.client.messages.create({ ...request, messages: history });
    expect(JSON.stringify(ours.requests)).toBe(JSON.stringify(byHand.requests));
  });

  test.each<[string, HostOptions, ResumeOptions, object]>([
    ['refresh off', {}, { refresh: false }, {}],
    ['a tool search', { toolSearch: 'bm25' }, {}, {}],
    ['a server tool', {}, {}, { tools: [{ type: 'web_search_20250305', name: 'web_search' }] }],
    [
      'a forced choice',
      { asyncTools: false },
      {},
      { model: 'claude-haiku-4-5', tool_choice: { type: 'any' } },
    ],
  ])('is added with %s, and costs the thinking only once', async (_, ...settings) => {
    const { say, count, claude } = app(...settings);
    await say(calling('list', 'a'));
    expect(await count('a')).toEqual([['ann', ROWS]]);
    // A refused request would have been tried again.
    expect(claude.requests).toHaveLength(4);
    const { tools, messages } = claude.requests.at(-1)!;
    expect(tools!.at(-1)).toMatchObject({ name: 'query_result' });
    expect(tools!.at(-1)).not.toHaveProperty('defer_loading');
    const thoughts = messages.flatMap(blocksOf).flatMap((block) => block.thinking ?? []);
    expect(thoughts).toEqual(['Thought 2.', 'Thought 3.']);
  });

  test('waits while a server call is open', async () => {
    const search = { type: 'server_tool_use', id: 'srv', name: 'web_search', input: {} } as any;
    const found = { type: 'web_search_tool_result', tool_use_id: 'srv', content: [] } as any;
    const claude = fakeClaude([
      reply(search, toolUse('list', { owner: 'ann' })),
      reply(found, 'Found.'),
      reply('Yes.'),
    ]);
    const { host } = app();
    const { state } = await host.run(claude.client, ask());
    await host.resume(claude.client, state, { message: 'Sure?' });
    const hasIt = claude.requests.map((request) => toolNames(request).includes('query_result'));
    expect(hasIt).toEqual([false, false, true]);
  });

  class Clash {
    @Tool('Reads a lab result.')
    queryResult() {
      return 'Negative.';
    }
  }

  test("takes another name beside the app's own, even one that a deploy adds", async () => {
    const host = new ToolHost([new Shop(), new Clash()]);
    const { say, count, resultOf } = app();
    await say(calling('list', 'a'));
    expect(await count('a')).toEqual([['ann', ROWS]]);

    await say(calling('list', 'b'), host);
    expect(resultOf('b')).toContain('query_result_2');
    expect((await say(querying({}), host)).text).toBe('Negative.');
    const { text } = await say(counting('b', 'query_result_2'), host);
    expect(rowsIn(text)).toEqual([['ann', ROWS]]);
  });
});

describe('history', () => {
  test('has what summaries replaced, without thinking or a refused turn', async () => {
    const { say, resume } = app();
    const summarise = (message: string) => resume({ message, compact: { atTokens: 1 } });
    await say('The parcel code is K-1.');
    await say('Forbidden code K-2.');
    await say('Never mind.');
    await summarise('The gate code is K-3.');
    await say('Thanks.');
    await summarise('Go on.');
    const found = async (search: string) =>
      rowsIn((await say(querying({ id: 'history', search, select: ['role', 'text'] }))).text);
    expect(await found('k-')).toEqual([
      ['user', 'The parcel code is K-1.'],
      ['user', 'The gate code is K-3.'],
    ]);
    expect(await found('Thought')).toEqual([]);
  });

  test('counts a long message once', async () => {
    const { say, resume } = app();
    await say('A blue kettle. '.repeat(1000));
    await say('Thanks.');
    await resume({ message: 'Go on.', compact: { atTokens: 1 } });
    const query = { id: 'history', search: 'blue kettle', aggregate: [{ op: 'count' }] };
    expect(rowsIn((await say(querying(query))).text)).toEqual([[1]]);
  });

  test('finds a phrase anywhere in a long message', async () => {
    const { say, resume } = app();
    await say(`${'.'.repeat(1995)}blue kettle${'.'.repeat(50_000)}`);
    await say('Thanks.');
    await resume({ message: 'Go on.', compact: { atTokens: 1 } });
    expect((await say(querying({ id: 'history', search: 'blue kettle' }))).text).toContain(
      '.blue kettle.',
    );
  });
});
