import 'reflect-metadata';
import { Type } from 'class-transformer';
import { IsInt, IsOptional, IsString, Max, ValidateBy, ValidateNested } from 'class-validator';
import { Conversations, memoryStore, RunError, ToolDefinitionError } from 'toolhost';
import { fakeClaude, reply, thinking } from 'toolhost/testing';
import { z } from 'zod';
import { ask, rejection, stored, unmarked } from '../../support/conversation';
import { library, outline, PARAMS, read, SUMMARY, using } from './support';

class Author {
  @IsString() name!: string;
}

class Review {
  @IsInt() @Max(5) stars!: number;
  @IsOptional() @ValidateNested() @Type(() => Author) author?: Author;
}

const output = Review;
const formatOf = (request: any) => request.output_config?.format;
const runWith = (...texts: string[]) => {
  const claude = fakeClaude(texts.map((text) => reply(text)));
  return { claude, running: library().run(claude.client, ask(), { output }) };
};

test('the answer is an instance of the DTO, and the format goes with each request but is not stored', async () => {
  const claude = fakeClaude([
    reply(read(1)),
    reply(thinking('Hm.'), '{"stars":4,', '"author":{"name":"Ada"}}'),
  ]);
  const params = { ...ask(), output_config: { effort: 'low' as const } };
  const result = await library().run(claude.client, params, { output });
  expect(result.output).toStrictEqual(
    Object.assign(new Review(), { stars: 4, author: Object.assign(new Author(), { name: 'Ada' }) }),
  );
  expect(result.status).toBe('done');
  expect(result).not.toHaveProperty('reason');
  const schema = { type: 'object', required: ['stars'], additionalProperties: false };
  const config = { effort: 'low', format: { type: 'json_schema', schema } };
  expect(claude.requests).toMatchObject([{ output_config: config }, { output_config: config }]);
  expect(formatOf(claude.requests[0]).schema.properties.stars).not.toHaveProperty('maximum');
  expect(JSON.stringify(result.state)).not.toContain('json_schema');
});

test("a Standard Schema gives its own output, and each entry point has the answer's type", async () => {
  const schema = z.object({ tags: z.string().transform((tags) => tags.split(',')) });
  const { client } = fakeClaude(
    ['{"stars":1}', '{"tags":"a,b"}', '{"tags":"a,b"}'].map((text) => reply(text)),
  );
  const first = await library().run(client, ask(), { output });
  const stars: number | undefined = first.output?.stars;
  const second = await library().resume(client, first.state, { message: 'Next', output: schema });
  const chat = new Conversations(library(), client, {
    store: memoryStore(),
    params: PARAMS,
    output: schema,
  });
  const tags: (string[] | undefined)[] = [
    second.output?.tags,
    (await chat.send('a', 'Hi')).output?.tags,
  ];
  expect([stars, tags]).toEqual([
    1,
    [
      ['a', 'b'],
      ['a', 'b'],
    ],
  ]);
});

test.each([
  ['a code block', ' ```json\n{"stars":4}\n```\n'],
  ['a number as text', '{"stars":"4"}'],
  ['null for an optional field', '{"stars":4,"author":null}'],
])('%s gives the same answer', async (_, text) => {
  expect((await runWith(text).running).output).toEqual({ stars: 4 });
});

test("text before a server tool's result is not part of the answer", async () => {
  const search = { type: 'server_tool_use', id: 'srvtoolu_1', name: 'web_search', input: {} };
  const found = { type: 'web_search_tool_result', tool_use_id: search.id, content: [] };
  const { client } = fakeClaude([reply('Searching.', search, found, '{"stars":2}')]);
  expect((await library().run(client, ask(), { output })).output).toEqual({ stars: 2 });
});

test('prose before the last text block is not part of the answer', async () => {
  const { client } = fakeClaude([reply('Here is my review.', '{"stars":2}')]);
  expect((await library().run(client, ask(), { output })).output).toEqual({ stars: 2 });
});

describe('an invalid answer', () => {
  test('is sent back with its problems and the schema', async () => {
    const { claude, running } = runWith('Five!', '{"stars":6,"author":{}}', '{"stars":5}');
    expect(await running).toMatchObject({ status: 'done', output: { stars: 5 } });
    const schema = JSON.stringify(formatOf(claude.requests[0]).schema);
    const [first, second] = claude.requests
      .slice(1)
      .map(({ messages }) => unmarked(messages.at(-1)!.content));
    expect(first).toBe(
      `[Automatic check] Your final answer is not valid.\nIt is not JSON.\nReply with only the JSON that this schema describes: ${schema}`,
    );
    expect(second).toContain(
      'valid.\nauthor.name: is required\nstars: must not be greater than 5, got 6\nReply',
    );
  });

  test('stops the run the third time, and the next message has two more chances', async () => {
    const { claude, running } = runWith('[]', 'b', 'c', 'd', 'e', '{"stars":1}');
    const first = await running;
    expect(first).toMatchObject({ status: 'stopped', reason: 'invalid_output', text: 'c' });
    expect(first).not.toHaveProperty('output');
    expect(unmarked(claude.requests[1]!.messages.at(-1)!.content)).toContain('\nanswer: ');
    expect((await library().resume(claude.client, stored(first.state), { output })).reason).toBe(
      'invalid_output',
    );
    expect(claude.requests).toHaveLength(3);
    const second = await library().resume(claude.client, first.state, {
      output,
      message: 'Try again.',
    });
    expect([second.status, second.reason, second.output]).toEqual([
      'done',
      undefined,
      { stars: 1 },
    ]);
  });

  test('is counted across resumes', async () => {
    const claude = fakeClaude(() => reply('No.'));
    const first = await library().run(claude.client, ask(), { output, maxTurns: 2 });
    expect(first.status).toBe('max_turns');
    expect((await library().resume(claude.client, stored(first.state), { output })).reason).toBe(
      'invalid_output',
    );
    expect(claude.requests).toHaveLength(3);
  });

  test('after empty replies, a retry that succeeds gives its answer', async () => {
    const { client } = fakeClaude([reply(), reply(), reply(), reply('{"stars":3}')]);
    const first = await library().run(client, ask(), { output });
    expect(first.reason).toBe('invalid_output');
    const second = await library().resume(client, first.state, { output });
    expect([second.status, second.reason, second.output]).toEqual([
      'done',
      undefined,
      { stars: 3 },
    ]);
  });

  test("a summary keeps the user's message beside the correction, and is asked for with no format", async () => {
    const claude = fakeClaude([using(150_001, reply('No.')), reply('S.'), reply('{"stars":3}')]);
    await library().run(claude.client, ask(), { output, compact: true });
    expect(claude.requests.map((request) => formatOf(request)?.type)).toEqual([
      'json_schema',
      undefined,
      'json_schema',
    ]);
    expect(outline(claude.requests[2]!)).toEqual([
      SUMMARY,
      'user: Hello',
      'user: [Automatic check] Yo',
    ]);
  });
});

test.each([
  ['refusal', 'refused'],
  ['max_tokens', 'max_tokens'],
] as const)('nothing is parsed after %s', async (stop, status) => {
  const { client } = fakeClaude([{ ...reply('{"stars":3}'), stop_reason: stop }]);
  const result = await library().run(client, ask(), { output });
  expect([result.status, result.output]).toEqual([status, undefined]);
});

test('a finished state gives its answer again, with no request', async () => {
  const { claude, running } = runWith('{"stars":3}');
  expect(
    (await library().resume(claude.client, stored((await running).state), { output })).output,
  ).toEqual({ stars: 3 });
});

test.each([
  [true, undefined],
  [false, 'json_schema'],
])('with citations enabled: %s, the format is %s', async (enabled, type) => {
  const claude = fakeClaude([reply('{"stars":3}')]);
  const source = { type: 'text', media_type: 'text/plain', data: 'A good book.' } as const;
  const messages = [
    {
      role: 'user' as const,
      content: [{ type: 'document' as const, source, citations: { enabled } }],
    },
  ];
  expect((await library().run(claude.client, { ...PARAMS, messages }, { output })).output).toEqual({
    stars: 3,
  });
  expect(formatOf(claude.requests[0])?.type).toBe(type);
});

test('a rule that throws fails the run, and Claude is not told', async () => {
  class Checked {
    @ValidateBy({
      name: 'known',
      validator: { validate: () => Promise.reject(new Error('Database down')) },
    })
    @IsString()
    isbn!: string;
  }
  const claude = fakeClaude([reply('{"isbn":"1"}')]);
  const error = await rejection(library().run(claude.client, ask(), { output: Checked }));
  expect(error).toBeInstanceOf(RunError);
  expect(error.cause.message).toBe('A rule of the output failed: Database down');
  expect(claude.requests).toHaveLength(1);
});

test.each([
  ['a list', z.array(z.string())],
  ['String', String],
])('%s is refused before any request', async (_, type) => {
  const claude = fakeClaude([]);
  const error = await rejection(library().run(claude.client, ask(), { output: type as never }));
  expect(error).toBeInstanceOf(ToolDefinitionError);
  expect(error.message).toContain('The output option');
  expect(claude.requests).toEqual([]);
});
