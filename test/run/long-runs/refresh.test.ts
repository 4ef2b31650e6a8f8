import {
  configured,
  Conversations,
  Ctx,
  memoryStore,
  Tool,
  ToolHost,
  type ToolContext,
} from 'toolhost';
import { fakeClaude, reply, thinking, toolUse } from 'toolhost/testing';
import { ask, stored, unmarked } from '../../support/conversation';
import { library, outline, PARAMS, read, SUMMARY, using } from './support';

interface Session {
  user?: string;
}
const isSignedIn = (session: Session) => session.user !== undefined;

class Account {
  @Tool({ description: 'Signs in.', isEnabled: (session: Session) => !isSignedIn(session) })
  signIn(@Ctx() ctx: ToolContext<Session>) {
    ctx.context.user = 'ada';
    return 'Welcome.';
  }

  @Tool({ description: 'Lists the orders.', isEnabled: isSignedIn })
  orders() {
    return 'Two orders.';
  }
}

class Exports {
  @Tool({ description: 'Exports.', background: true, isEnabled: isSignedIn })
  export(@Ctx() ctx: ToolContext) {
    return ctx.defer('Started.');
  }
}

const account = (principal?: () => string) => new ToolHost<Session>([Account], { principal });
const names = ({ tools }: { tools?: any[] }) => tools?.map(({ name }) => name);
const WEB_SEARCH = { type: 'web_search_20250305', name: 'web_search' } as const;
const signingIn = () =>
  fakeClaude([
    reply(thinking('Sign in.'), toolUse('sign_in', {}, 's1')),
    reply(thinking('List.'), toolUse('orders', {}, 'o1')),
    reply('Two.'),
  ]);

describe('a tool that signs the user in', () => {
  test('makes other tools appear in the next request of the same run', async () => {
    const claude = signingIn();
    const result = await account().run(claude.client, ask(), { context: {} });
    expect(claude.requests.map(names)).toEqual([['sign_in'], ['orders'], ['orders']]);
    expect(result.calls.map(({ outcome }) => outcome)).toEqual(['ok', 'ok']);
    // Only the thinking that was signed for the old tools goes.
    const sent = [
      'user: Hello',
      'assistant: tool_use s1',
      'user: tool_result s1',
      'assistant: thinking, tool_use o1',
      'user: tool_result o1',
    ];
    expect(outline(claude.requests[2]!)).toEqual(sent);
    expect(outline(result)).toEqual([...sent, 'assistant: Two.']);
  });

  test('does so in Conversations by default, whose transcript keeps the thinking', async () => {
    const claude = signingIn();
    const chat = new Conversations(
      account(() => 'session-1'),
      claude.client,
      {
        store: memoryStore(),
        params: PARAMS,
      },
    );
    await chat.send('a', 'Hello', { context: {} });
    expect(claude.requests.map(names)).toEqual([['sign_in'], ['orders'], ['orders']]);
    expect(outline((await chat.get('a', { context: {} }))!)[1]).toBe(
      'assistant: thinking, tool_use s1',
    );
  });

  test('changes no request with refresh: false', async () => {
    const claude = signingIn();
    await account().run(claude.client, ask(), { context: {}, refresh: false });
    expect(claude.requests.map(names)).toEqual([['sign_in'], ['sign_in'], ['sign_in']]);
  });
});

describe('the system prompt', () => {
  async function resumed(params: object | undefined, first = reply(thinking('Hm.'), 'Hi.')) {
    const claude = fakeClaude([first, reply(thinking('Hm.'), 'Again.'), reply('Last.')]);
    const { state } = await library().run(claude.client, {
      ...ask(),
      system: [{ type: 'text', text: 'Old.' }],
    });
    const result = await library().resume(claude.client, stored(state), {
      message: 'Next',
      params,
    });
    return { claude, result, request: claude.requests[1]! };
  }

  test.each([
    ['a new one is used', { system: 'New.' }, 'New.', 'assistant: Hi.'],
    ['undefined removes it', { system: undefined }, undefined, 'assistant: Hi.'],
    ['without one, the stored one stays', undefined, 'Old.', 'assistant: thinking, Hi.'],
    [
      'another key order is no change',
      { system: [{ text: 'Old.', type: 'text' }] },
      'Old.',
      'assistant: thinking, Hi.',
    ],
  ])('%s', async (_, params, system, earlier) => {
    const { request } = await resumed(params);
    expect(unmarked(request).system).toEqual(system);
    expect(outline(request)[1]).toBe(earlier);
  });

  test('a new cache mark is sent, and costs no thinking', async () => {
    const system = [{ type: 'text', text: 'Old.', cache_control: { type: 'ephemeral' } }];
    const { request } = await resumed({ system });
    expect(request.system).toEqual(system);
    expect(outline(request)[1]).toBe('assistant: thinking, Hi.');
  });

  test('the change is stored, so a later resume needs no option', async () => {
    const { claude, result } = await resumed({ system: 'New.' });
    await library().resume(claude.client, stored(result.state), { message: 'More' });
    expect(unmarked(claude.requests[2]).system).toBe('New.');
    expect(outline(claude.requests[2]!)).toEqual([
      'user: Hello',
      'assistant: Hi.',
      'user: Next',
      'assistant: thinking, Again.',
      'user: More',
    ]);
  });

  test('a new one is stored even if its resume asks nothing', async () => {
    const claude = fakeClaude(() => reply('Hi.'));
    const first = await library().run(claude.client, { ...ask(), system: 'Old.' });
    const { state } = await library().resume(claude.client, first.state, {
      params: { system: 'New.' },
    });
    await library().resume(claude.client, stored(state), { message: 'Next' });
    expect(claude.requests.map((request) => unmarked(request).system)).toEqual(['Old.', 'New.']);
  });

  test('a run does not see what the app does to its params meanwhile', async () => {
    const params = {
      ...ask(),
      system: [{ type: 'text' as const, text: 'For Ann.' }],
      tools: [WEB_SEARCH],
    };
    const claude = fakeClaude([reply(read(1)), reply('Done.')]);
    const running = library().run(claude.client, params);
    params.system[0]!.text = 'For Bob.';
    params.tools.pop();
    await running;
    expect(unmarked(claude.requests[1]).system).toBe('For Ann.');
    expect(names(claude.requests[1]!)).toEqual(['read', 'lend', 'web_search']);
  });

  test.each(['resume', 'Conversations'])('nor does %s', async (route) => {
    const system = [{ type: 'text' as const, text: 'For Ann.' }];
    const params = { ...PARAMS, system, tools: [WEB_SEARCH] };
    const { client, requests } = fakeClaude([
      () => {
        system[0]!.text = 'For Bob.';
        params.tools.pop();
        return reply(read(1));
      },
      reply('Done.'),
    ]);
    if (route === 'resume') {
      const { state } = await library().run(fakeClaude([reply('Hi.')]).client, ask());
      await library().resume(client, state, { message: 'Next', params });
    } else {
      await new Conversations(library(), client, { params, store: memoryStore() }).send('c', 'Hi');
    }
    expect(unmarked(requests[1]).system).toBe('For Ann.');
    expect(names(requests[1]!)).toEqual(['read', 'lend', 'web_search']);
  });

  test('a reply of thinking alone leaves no empty message', async () => {
    expect(outline((await resumed({ system: 'New.' }, reply(thinking('Hm.')))).request)[1]).toBe(
      'assistant: (no reply)',
    );
  });

  test('Conversations asks for it each turn, and thinking after a summary is sent again', async () => {
    const claude = fakeClaude([
      reply(thinking('Hm.'), 'A.'),
      using(150_001),
      reply('S.'),
      reply(thinking('Hm.'), read(1, 'c1')),
      reply('C.'),
    ]);
    const chat = new Conversations(
      library({ principal: () => 'ann' }) as ToolHost<string>,
      claude.client,
      {
        store: memoryStore(),
        params: (system) => ({ ...PARAMS, ...(system && { system }) }),
        cache: false,
      },
    );
    for (const context of ['One.', '', '']) await chat.send('a', 'Hello', { context });
    expect(claude.requests.map(({ system }) => system)).toEqual([
      'One.',
      undefined,
      undefined,
      undefined,
      undefined,
    ]);
    expect(outline(claude.requests[4]!)).toEqual([
      SUMMARY,
      'user: Hello',
      'assistant: thinking, tool_use c1',
      'user: tool_result c1',
    ]);
  });
});

describe('the tools', () => {
  const context = { user: 'ada' };

  test.each([
    ['stay if resume names none', undefined, ['orders', 'web_search']],
    ['go if resume lists others', { tools: [] }, ['orders']],
  ])("the app's server tools %s", async (_, params, expected) => {
    const claude = fakeClaude(() => reply('Hi.'));
    const { state } = await account().run(
      claude.client,
      { ...ask(), tools: [WEB_SEARCH] },
      { context: {} },
    );
    await account().resume(claude.client, state, {
      message: 'Next',
      context,
      params,
    });
    expect(claude.requests.map(names)).toEqual([['sign_in', 'web_search'], expected]);
  });

  describe("the app's own, beside a host's that a deploy removes,", () => {
    const custom = { name: 'draw', input_schema: { type: 'object' } } as const;
    async function started(host: ToolHost<any> = library()) {
      const claude = fakeClaude(() => reply(thinking('Hm.'), 'Hi.'));
      const params = { ...ask(), system: 'Be brief.', tools: [custom, WEB_SEARCH] };
      const { state } = await host.run(claude.client, params, { context });
      return { claude, state: stored(state) };
    }

    test('stay with the system prompt, deploy after deploy', async () => {
      const { claude, state } = await started();
      const second = await account().resume(claude.client, state, { message: 'Next', context });
      await library().resume(claude.client, stored(second.state), { message: 'More' });
      expect(claude.requests.map(names)).toEqual([
        ['read', 'lend', 'draw', 'web_search'],
        ['orders', 'draw', 'web_search'],
        ['read', 'lend', 'draw', 'web_search'],
      ]);
      expect(unmarked(claude.requests[2]).system).toBe('Be brief.');
    });

    test('go if resume gives undefined', async () => {
      const { claude, state } = await started();
      await library().resume(claude.client, state, {
        message: 'Next',
        params: { tools: undefined },
      });
      expect(names(claude.requests[1]!)).toEqual(['read', 'lend']);
    });

    test.each([
      ['a changed field', { ...custom, input_schema: { type: 'object', required: [] } }],
      ['an added field', { ...custom, description: 'Draws.' }],
    ])('are sent anew with %s', async (_, changed) => {
      const { claude, state } = await started();
      const params = { tools: [changed as never, WEB_SEARCH] };
      await library().resume(claude.client, state, { message: 'Next', params });
      expect(claude.requests[1]!.tools![2]).toEqual(changed);
    });

    test("stay if the state does not say which were the host's", async () => {
      const host = new ToolHost<Session>([Account, Exports], { toolSearch: 'regex' });
      const { claude, state } = await started(host);
      const unlisted = { ...state, hostTools: undefined };
      await host.resume(claude.client, unlisted, { message: 'Next', context });
      await host.resume(claude.client, unlisted, { message: 'Next', context: {} });
      expect(claude.requests[1]!.tools).toEqual(claude.requests[0]!.tools);
      expect(outline(claude.requests[1]!)[1]).toBe('assistant: thinking, Hi.');
      expect(names(claude.requests[2]!)).toEqual([
        'sign_in',
        'tool_search_tool_regex',
        'wait',
        'draw',
        'web_search',
      ]);
    });

    test("cannot take the name of one of the host's", async () => {
      const { claude, state } = await started();
      const params = { tools: [{ ...custom, name: 'read' }] };
      const resuming = library().resume(claude.client, state, { message: 'Next', params });
      await expect(resuming).rejects.toBeInstanceOf(TypeError);
      await expect(resuming).rejects.toThrow('params.tools repeats "read"');
    });
  });

  test('when the last one goes, the request has no list', async () => {
    const claude = fakeClaude(() => reply('Hi.'));
    const { state } = await library().run(claude.client, ask());
    await new ToolHost([]).resume(claude.client, state, { message: 'Next' });
    expect(claude.requests[1]).not.toHaveProperty('tools');
  });

  test("one of Anthropic's that the host runs is withdrawn like any other", async () => {
    const bash = {
      type: 'bash_20250124',
      name: 'bash',
      parse: (input: unknown) => input,
      run: () => 'ok',
    };
    const host = new ToolHost<Session>([
      Account,
      configured(bash as never, { isEnabled: isSignedIn }),
    ]);
    const claude = fakeClaude(() => reply('Hi.'));
    const first = await host.run(claude.client, ask(), { context });
    await host.resume(claude.client, first.state, { message: 'Next', context: {} });
    expect(claude.requests.map(names)).toEqual([['orders', 'bash'], ['sign_in']]);
  });

  test('one with a running result in the history stays declared, but cannot be called', async () => {
    const host = new ToolHost<Session>([Account, Exports]);
    const claude = fakeClaude([
      reply(toolUse('export', {}, 'e1')),
      reply('Soon.'),
      reply('Ready.'),
      reply(toolUse('export')),
      reply('No.'),
    ]);
    const first = await host.run(claude.client, ask(), { context });
    const second = await host.resume(claude.client, first.state, {
      context,
      results: { e1: 'File.' },
    });
    const third = await host.resume(claude.client, second.state, {
      message: 'Again',
      context: {},
    });
    expect(names(claude.requests[3]!)).toEqual(['sign_in', 'wait', 'export']);
    expect(third.running).toEqual([]);
    expect(third.calls).toMatchObject([{ name: 'export', outcome: 'unknown_tool' }]);
  });

  test("wait stays after the last background tool has gone, with the app's own limit", async () => {
    const claude = fakeClaude(() => reply('Hi.'));
    const wait = { type: 'wait_20261101', name: 'wait', max_wait_seconds: 5 } as const;
    const host = new ToolHost<Session>([Exports]);
    const next = { message: 'Next', context };
    const own = await host.run(claude.client, { ...ask(), tools: [wait] }, { context });
    await host.resume(claude.client, own.state, next);
    expect(unmarked(claude.requests[1]!.tools)).toEqual([...host.tools(context), wait]);
    await account().resume(claude.client, own.state, { ...next, params: { tools: [] } });
    expect(names(claude.requests[2]!)).toEqual(['orders', 'wait']);
  });

  test('one that a tool search has named stays declared', async () => {
    const search = {
      type: 'server_tool_use',
      id: 'srvtoolu_1',
      name: 'tool_search_tool_regex',
      input: {},
    };
    const found = {
      type: 'tool_search_tool_result',
      tool_use_id: search.id,
      content: {
        type: 'tool_search_tool_search_result',
        tool_references: [{ type: 'tool_reference', tool_name: 'orders' }],
      },
    };
    const claude = fakeClaude([reply(search, found, 'Found.'), reply('Hi.')]);
    const { state } = await account().run(claude.client, ask(), { context });
    await account().resume(claude.client, state, { message: 'Next', context: {} });
    expect(names(claude.requests[1]!)).toEqual(['sign_in', 'orders']);
  });

  test('nothing changes while a server call is open', async () => {
    const search = { type: 'server_tool_use', id: 'srvtoolu_1', name: 'web_search', input: {} };
    const found = { type: 'web_search_tool_result', tool_use_id: search.id, content: [] };
    const claude = fakeClaude([
      reply(search, toolUse('sign_in')),
      reply(found, toolUse('orders')),
      reply('Two.'),
    ]);
    await account().run(claude.client, { ...ask(), tools: [WEB_SEARCH] }, { context: {} });
    expect(claude.requests.map((request) => names(request)![0])).toEqual([
      'sign_in',
      'sign_in',
      'orders',
    ]);
  });
});
