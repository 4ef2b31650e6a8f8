import { IsInt } from 'class-validator';
import { Tool, ToolHost } from 'toolhost';
import { fakeClaude, reply, thinking, toolUse } from 'toolhost/testing';
import { ask, rejection, stored } from '../../support/conversation';

class Orders {
  @Tool({ description: 'Finds.', isEnabled: (on: string[]) => on.includes('find') })
  find() {
    return 'found';
  }
  @Tool({ description: 'Ships.', isEnabled: (on: string[]) => on.includes('ship') })
  ship() {
    return 'shipped';
  }
}

const searching = new ToolHost<string[]>([Orders], { toolSearch: 'bm25' });
const plain = new ToolHost<string[]>([Orders]);

describe('system messages', () => {
  test.each([
    [{ role: 'system', content: 'Be brief.', clear_at: 'next_user_message' }],
    [{ role: 'system', output_config: { effort: 'low' } }],
  ])('%j is sent as it is, without a cache mark, and stored', async (system) => {
    const claude = fakeClaude([reply('Hi.'), reply('Bye.')]);
    const params = { ...ask(), messages: [...ask().messages, system as never] };

    const { state } = await plain.run(claude.client, params, { context: ['find'] });
    await plain.resume(claude.client, stored(state), { context: ['find'], message: 'Bye' });

    expect(claude.requests.map(({ messages }) => messages[1])).toEqual([system, system]);
    expect(claude.requests[0]!.messages[0]!.content).toMatchObject([
      { cache_control: { type: 'ephemeral' } },
    ]);
  });
});

describe('tool search', () => {
  test.each([
    [['find', 'ship'], true],
    [['ship'], false],
  ])('when the deferred tools become %j, thinking is kept: %p', async (context, isKept) => {
    const claude = fakeClaude([reply(thinking('Hm'), 'Hi.'), reply('Bye.')]);
    const { state } = await searching.run(claude.client, ask(), { context: ['find'] });

    await searching.resume(claude.client, state, { context, message: 'Bye' });

    expect(claude.requests).toHaveLength(2);
    expect(JSON.stringify(claude.requests[1]!.messages).includes('"thinking"')).toBe(isKept);
  });

  test("Anthropic's own tools are not deferred", () => {
    const memory = {
      type: 'memory_20250818',
      name: 'memory',
      parse: (input: unknown) => input,
      run: () => 'ok',
    };
    const host = new ToolHost<string[]>([Orders, memory], { toolSearch: 'bm25' });

    expect(
      host
        .tools(['find'])
        .filter((tool) => tool.defer_loading)
        .map(({ name }) => name),
    ).toEqual(['find']);
  });

  test('it can be removed after a search, with no enabled tool left', async () => {
    const search = { type: 'server_tool_use', id: 's1', name: 'tool_search_tool_bm25', input: {} };
    const content = {
      type: 'tool_search_tool_search_result',
      tool_references: [{ type: 'tool_reference', tool_name: 'find' }],
    };
    const found = { type: 'tool_search_tool_result', tool_use_id: 's1', content };
    const claude = fakeClaude([reply(search, found, 'Hi.'), reply(toolUse('find')), reply('Bye.')]);
    const { state } = await searching.run(claude.client, ask(), { context: ['find'] });

    const result = await plain.resume(claude.client, state, { context: [], message: 'Bye' });

    expect(result).toMatchObject({ text: 'Bye.', calls: [{ outcome: 'unknown_tool' }] });
    expect(claude.requests).toHaveLength(3);
  });
});

describe('a forced tool_choice', () => {
  const tool_choice = { type: 'tool', name: 'find' } as const;

  test.each([
    [['ship'], { type: 'auto' }],
    [[], undefined],
  ])('is released once its tool has gone, and %j are left', async (context, choice) => {
    const claude = fakeClaude(() => reply('Hi.'));
    const end = claude.fail({ type: 'error', status: 401 });
    const { state } = await rejection(
      plain.run(claude.client, { ...ask(), tool_choice }, { context: ['find'] }),
    );
    end();

    const first = await plain.resume(claude.client, state, { context });
    await plain.resume(claude.client, first.state, {
      context,
      message: 'More',
      params: { tool_choice },
    });

    expect(claude.requests.slice(1).map((request) => request.tool_choice)).toEqual([
      choice,
      choice,
    ]);
  });

  test('that names no tool from the start is an error', async () => {
    const run = plain.run(fakeClaude([]).client, { ...ask(), tool_choice }, { context: ['ship'] });

    expect((await rejection(run)).message).toContain('tool_choice.name');
  });
});

describe('output', () => {
  class Total {
    @IsInt() cents!: number;
  }
  const cited = (text: string) => ({ type: 'text', text, citations: [{ type: 'char_location' }] });

  test.each([
    ['prose comes first', ['Here is the total.', '{"cents":5}']],
    ['cited prose comes first', [cited('The bill says 5.'), '{"cents":5}']],
    ['a citation cuts it up', ['{"cents":', cited('5'), '}']],
  ])('is read at once when %s', async (_, parts) => {
    const result = await plain.run(fakeClaude([reply(...parts)]).client, ask(), {
      context: [],
      output: Total,
    });

    expect(result.output).toEqual({ cents: 5 });
  });
});
