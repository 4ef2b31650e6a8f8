import { RunError } from 'toolhost';
import { fakeClaude, reply, thinking, toolUse, type Fault } from 'toolhost/testing';
import { ask, rejection, stored, unmarked } from '../../support/conversation';
import { isSummaryRequest, outline, SUMMARY, using } from '../long-runs/support';
import { base64Of, chatWith, inContainer, link, photo, save, text } from './support';

const URL = 'https://example.com/cat.png';

describe.each(['details', 'message', 'none'] as const)('with the path in %s', (path) => {
  test("a tool's damaged image becomes an error note, and its call runs once", async () => {
    const { claude, send, next, seen, said, events } = chatWith();
    claude.fail({ type: 'damaged_file', source: base64Of(2), path });
    next.push(reply(thinking('Hm.'), toolUse('shoot', { side: 2 })));
    const { calls, text: answer } = await send('Shoot.');
    expect([calls.length, answer]).toEqual([1, 'Fine.']);
    expect(seen()).toMatch(/A photo\..*Error: The tool did run\. \[This image is left out/);
    expect(await said()).toContain(base64Of(2));
    expect(events[0]!.leftOut).toContainEqual({
      kind: 'file',
      path: 'messages.2.content.0.content.1',
    });
    // Nothing before the change is touched, if the error says where it is.
    expect(seen().includes('"thinking"')).toBe(path !== 'none');
  });

  test('an expired link becomes a note, once, and other files stay', async () => {
    const { claude, send, seen, said, kinds, requestsOf } = chatWith();
    await send([link(URL), photo(1), text('Look.')]);
    claude.fail({ type: 'dead_url', url: URL, path });
    expect((await send([photo(2), text('And this?')])).text).toBe('Fine.');
    expect(await requestsOf(() => send('Thanks'))).toBe(1);
    expect([URL, base64Of(1), base64Of(2)].map((one) => seen().includes(one))).toEqual([
      false,
      true,
      true,
    ]);
    expect(await said()).toContain(URL);
    expect(kinds()).toEqual(['file, thinking']);
  });

  test('twenty links that expire at once cost fewer than ten requests', async () => {
    const { claude, send, requestsOf } = chatWith();
    const urls = Array.from({ length: 20 }, (_, at) => `${URL}?${at}`);
    await send(urls.map(link));
    for (const url of urls) claude.fail({ type: 'dead_url', url, path });
    expect(await requestsOf(() => send('Hello'))).toBeLessThan(10);
  });

  test("the user's own damaged image is answered with a note in its place", async () => {
    const { claude, send, seen, said } = chatWith();
    claude.fail({ type: 'damaged_file', source: base64Of(2), path });
    expect((await send([photo(2), text('What is it?')])).text).toBe('Fine.');
    expect(seen()).toMatch(/This image is left out.*What is it/);
    expect(await said()).toContain(base64Of(2));
  });
});

describe.each(['message', 'none'] as const)('with the path in %s', (path) => {
  test('stale thinking is dropped, and later thinking is sent', async () => {
    const { claude, send, seen, kinds } = chatWith();
    await send([photo(1), text('Hello')]);
    claude.fail({ type: 'stale_thinking', path });
    await send('Two');
    await send('Three');
    expect(outline(claude.requests.at(-1)!).filter((one) => one.startsWith('assistant'))).toEqual([
      'assistant: Fine.',
      'assistant: thinking, Fine.',
    ]);
    expect(seen()).toContain(base64Of(1));
    expect(kinds()).toEqual(['thinking']);
  });

  test('a new message that is rejected fails its own turn, and no other', async () => {
    const { claude, send, seen, said } = chatWith();
    await send('Hello');
    claude.fail({ type: 'rejected_content', text: 'BAD', path });
    expect((await rejection(send('BAD'))).cause.status).toBe(400);
    expect((await send('Good')).text).toBe('Fine.');
    expect(seen()).toMatch(/"Hello".*left out.*Good/);
    expect(await said()).toContain('BAD');
  });

  test.each(['Save it', 'toolu_milk', 'milk', 'MILK'])(
    'an answered turn that holds a rejected %p still leaves word of its write',
    async (words) => {
      const { claude, send, next, seen, ran } = chatWith();
      next.push(reply(thinking('Hm.'), save('milk', 'toolu_milk')));
      await send('Save it');
      claude.fail({ type: 'rejected_content', text: words, path });
      expect((await send('Hello')).text).toBe('Fine.');
      // A summary is Claude's own account of the write.
      expect(seen()).toMatch(/"save"|of save|<summary>/);
      expect(ran).toEqual(['milk']);
    },
  );
});

describe('a container', () => {
  const containers = ({ requests }: ReturnType<typeof fakeClaude>, from: number) => [
    ...new Set(requests.slice(from).map(({ container }) => container)),
  ];

  test('that has expired is dropped, and nothing else is', async () => {
    const { claude, send, next, seen, kinds } = chatWith();
    next.push(inContainer('box'));
    await send('Run it.');
    claude.fail({ type: 'expired_container' });
    await send('Again.');
    await send('Thanks');
    expect(claude.requests.map(({ container }) => container)).toEqual([
      undefined,
      'box',
      undefined,
      undefined,
    ]);
    expect(seen().match(/"signature"/g)).toHaveLength(2);
    expect(kinds()).toEqual(['container']);
  });

  test('that the app named keeps its skills', async () => {
    const { claude, host } = chatWith();
    claude.fail({ type: 'expired_container' });
    const skills = [{ type: 'anthropic', skill_id: 'xlsx' }];
    await host.run(claude.client, { ...ask(), container: { id: 'box', skills } } as never);
    expect(claude.requests[1]!.container).toEqual({ skills });
  });

  test('is put back if something else was at fault', async () => {
    const { claude, send, next } = chatWith();
    next.push(inContainer('box'));
    await send([link(URL)]);
    claude.fail({ type: 'dead_url', url: URL, path: 'none' });
    await send('Again.');
    expect(claude.requests.at(-1)!.container).toBe('box');
  });

  test.each([
    ['given up if the next turn needs that too', false, [undefined]],
    ['kept if the next turn does not', true, ['box']],
  ])('that gets a 500 is %s', async (_, recovers, later) => {
    const { claude, send, next } = chatWith();
    next.push(inContainer('box'), reply(toolUse('look')));
    await send('Run it.');
    const end = claude.fail({ type: 'expired_container', status: 500 });
    await send('Two');
    // The SDK's three tries, and then the whole turn without it.
    expect(claude.requests.slice(1).map(({ container }) => container ?? '-')).toEqual([
      'box',
      'box',
      'box',
      '-',
      '-',
    ]);
    if (recovers) end();
    await send('Three');
    const from = claude.requests.length;
    await send('Four');
    expect(containers(claude, from)).toEqual(later);
  });

  test('that expires while its code waits for a call still lets the result arrive', async () => {
    const { claude, host, next, seen, ran } = chatWith();
    const code = { type: 'server_tool_use', id: 'srvtoolu_1', name: 'code_execution', input: {} };
    const caller = { type: 'code_execution_20260120', tool_id: code.id };
    next.push(inContainer('box', reply(code, { ...save('milk'), caller } as never)));
    const { state } = await host.run(claude.client, ask(), { maxTurns: 1 });
    claude.fail({ type: 'expired_container' });
    expect((await host.resume(claude.client, stored(state))).text).toBe('Fine.');
    expect([seen().includes('Saved as MILK'), ran]).toEqual([true, ['milk']]);
  });
});

test('a block that only plain text gets past leads to a summary, with no container', async () => {
  const { claude, send, next, kinds, said } = chatWith();
  next.push(inContainer('box', reply(toolUse('look', {}, 'toolu_bad'))));
  await send('Hello');
  claude.fail({ type: 'rejected_content', text: 'toolu_bad', path: 'none' });
  await send('Two');
  expect(outline(claude.requests.at(-1)!)).toEqual([SUMMARY, 'user: Two']);
  expect(claude.requests.at(-1)).not.toHaveProperty('container');
  expect(kinds()).toEqual(['history, container']);
  expect((await said()).match(/Hello|Two|Fine/g)).toEqual(['Hello', 'Fine', 'Two', 'Fine']);
});

test('a file that is left out stays out over a summary, and stays in the state', async () => {
  const { claude, host, next, seen } = chatWith();
  claude.fail({ type: 'damaged_file', source: base64Of(2) });
  next.push(using(150_001, reply(toolUse('look'))));
  const messages = [{ role: 'user', content: [text('See.'), photo(2)] }] as never;
  const { state } = await host.run(claude.client, { ...ask(), messages });
  expect(claude.requests.map(isSummaryRequest)).toEqual([false, false, true, false]);
  expect(seen()).toMatch(/See\..*This image is left out/);
  expect(state.messages[1]).toEqual(messages[0]);
});

test('a citation goes with the document that it counts on, through a later refresh too', async () => {
  const { claude, host, next, seen } = chatWith();
  const citation = { type: 'page_location', cited_text: 'Hi', document_index: 0 };
  next.push(reply({ ...text('It says hi.'), citations: [citation] } as never), reply('Gone.'));
  const pdf = { type: 'document', source: { type: 'url', url: URL }, citations: { enabled: true } };
  const messages = [{ role: 'user', content: [pdf] }] as never;
  const first = await host.run(claude.client, { ...ask(), messages });
  claude.fail({ type: 'dead_url', url: URL });
  const { state } = await host.resume(claude.client, first.state, { message: 'Two' });
  await host.resume(claude.client, state, { message: 'Three', params: { system: 'New.' } });
  expect(seen()).toContain('It says hi.');
  expect(seen()).not.toContain('document_index');
});

describe('an error that the history did not cause', () => {
  test.each<[Fault, number]>([
    [{ type: 'empty_balance' }, 2],
    [{ type: 'error', status: 401 }, 2],
    [{ type: 'error', status: 404, message: 'model: claude-x' }, 2],
    [{ type: 'error', status: 400, message: 'tools.0.input_schema.properties.image_url: bad' }, 2],
    [{ type: 'error', status: 400, message: 'A property image_url is not valid.' }, 9],
    [{ type: 'error', status: 400, message: 'messages.0: Something else.' }, 9],
    [{ type: 'error', status: 529 }, 9],
  ])('%j reaches the caller, and changes nothing', async (fault, most) => {
    const { claude, host, next, requestsOf, seen } = chatWith();
    next.push(using(150_001, inContainer('box')));
    const first = [{ role: 'user', content: [link(URL), photo(1)] }] as never;
    const { state } = await host.run(claude.client, { ...ask(), messages: first });
    const end = claude.fail(fault);
    let error: any;
    const message = [photo(2), text('And this?')];
    const requests = await requestsOf(async () => {
      error = await rejection(host.resume(claude.client, stored(state), { message }));
    });
    expect(requests).toBeLessThanOrEqual(most);
    expect(error).toBeInstanceOf(RunError);
    expect(error.cause.status).toBe('status' in fault ? fault.status : 400);
    const { revision: _, ended: __, turns: ___, ...before } = stored(state) as any;
    const { revision: _r, turns: _t, ...after } = stored(error.state) as any;
    expect(after).toEqual({
      ...before,
      messages: [...before.messages, { role: 'user', content: message }],
    });
    end();
    await host.resume(claude.client, error.state, { compact: false });
    expect(claude.requests.at(-1)!.container).toBe('box');
    for (const part of [URL, base64Of(1), base64Of(2), 'signature']) expect(seen()).toContain(part);
  });
});

describe('a history from elsewhere', () => {
  const sent = async (...messages: object[]) => {
    const { claude, host } = chatWith();
    const { state } = await host.run(claude.client, { ...ask(), messages } as never);
    expect(claude.requests).toHaveLength(1);
    expect(state.messages.slice(0, -1)).toEqual(messages);
    return unmarked(claude.requests[0]!.messages) as any[];
  };
  const user = (content: unknown) => ({ role: 'user', content });
  const assistant = (content: unknown) => ({ role: 'assistant', content });
  const result = (id: string, content: unknown = 'Ok.') => ({
    type: 'tool_result',
    tool_use_id: id,
    content,
  });

  test('has its ids mended, and they stay apart', async () => {
    const ids = ['a.b:1', 'a:b.1'];
    const calls = assistant(ids.map((id) => toolUse('look', {}, id)));
    const messages = await sent(user('Hi'), calls, user(ids.map((id) => result(id))));
    expect(new Set(messages[1].content.map(({ id }: any) => id)).size).toBe(2);
  });

  test.each([[''], [[]], [[text(' ')]]])('may hold the empty reply %j', async (content) => {
    const messages = await sent(user('Hi'), assistant(content), user('Well?'), assistant(content));
    expect(outline({ messages })).toEqual(['user: Hi', 'assistant: (no reply)', 'user: Well?']);
  });

  test.each([
    [['look', 'gone'], [{ type: 'tool_reference', tool_name: 'look' }]],
    [['gone'], 'The tools that were found are no longer available.'],
  ])('never refers to a tool that is not declared: %j', async (names, content) => {
    const found = names.map((name) => ({ type: 'tool_reference', tool_name: name }));
    const call = assistant([toolUse('search', {}, 's1')]);
    const messages = await sent(user('Hi'), call, user([result('s1', found)]));
    expect(messages[2].content[0].content).toEqual(content);
  });
});
