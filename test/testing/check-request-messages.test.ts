import fc from 'fast-check';
import { checkRequest } from 'toolhost/testing';
import {
  assistant,
  call,
  chat,
  hi,
  image,
  png,
  request,
  result,
  text,
  tool,
  user,
  withTools,
} from './requests';

const answered = (...blocks: unknown[]) => chat(hi, assistant(call('a')), user(...blocks));
const resultOf = (content: unknown, fields = {}) => answered(result('a', { content, ...fields }));
const running = result('a', { status: 'running' });
const asyncTools = [tool(), { type: 'wait_20261101', name: 'wait' }];
const reference = (tool_name = 'add') => ({ type: 'tool_reference', tool_name });
const declaring = (body: object, name = 'add') => ({ ...body, tools: [tool({ name })] });
const searchResult = { type: 'search_result', source: 's', title: 't', content: [text('x')] };
const search = { type: 'server_tool_use', id: 's', name: 'web_search', input: {} };
const found = { type: 'web_search_tool_result', tool_use_id: 's', content: [] };
const fromCode = call('a', { caller: { type: 'code_execution_20260120', tool_id: 's' } });
const programmatic = (...blocks: unknown[]) => ({
  ...chat(hi, assistant(fromCode), user(...blocks)),
  container: 'container_1',
});
const mark = (ttl?: string) => ({ cache_control: { type: 'ephemeral', ttl } });
const cached = (ttl?: string) => text('x', mark(ttl));
const times = (count: number, block: unknown) => Array<unknown>(count).fill(block);
const prefilled = (model: string) => ({ ...chat(hi, assistant(text('Well'))), model });
const forced = (model: string, fields = {}) =>
  request({ model, tools: [tool()], tool_choice: { type: 'any' }, ...fields });
const RESULT = 'messages.2.content.0';

const system = { role: 'system', content: 'Be brief.' };

describe('refuses', () => {
  test.each<[string, unknown, string]>([
    ['no model', request({ model: undefined }), 'model: must name'],
    ['no max_tokens', request({ max_tokens: undefined }), 'max_tokens: must be'],
    ['no messages', chat(), 'messages: must hold'],
    ['an unknown role', chat({ role: 'tool', content: 'x' }), 'messages.0.role:'],

    ['a call with no result', answered(text('Go on')), 'messages.1.content.0: tool_use "a" has no'],
    ['a result after text', answered(text('x'), result('a')), 'messages.1.content.0: tool_use "a"'],
    [
      'a call in the last message',
      { ...chat(hi, assistant(call('a'))), model: 'claude-haiku-4-5' },
      'messages.1.content.0: tool_use "a" has no',
    ],
    [
      'a result for an unknown id',
      answered(result('a'), result('b')),
      'content.1: tool_result "b"',
    ],
    [
      'two results for one id',
      answered(result('a'), result('a')),
      'content.1: tool_use "a" already',
    ],
    [
      'a result after the final one',
      { ...answered(running, result('a'), result('a')), tools: asyncTools },
      'content.2: tool_use',
    ],
    [
      'a result for a call of an older turn',
      chat(hi, assistant(call('a')), user(result('a')), assistant(text('x')), user(result('a'))),
      'messages.4.content.0: tool_result "a" answers no tool_use',
    ],
    [
      'running with is_error',
      { ...answered({ ...running, is_error: false }), tools: asyncTools },
      `${RESULT}.status:`,
    ],
    [
      'one id twice in a reply',
      chat(hi, assistant(call('a'), call('a')), user(result('a'))),
      'messages.1.content.1.id: "a" is repeated',
    ],
    [
      'input that is no object',
      chat(hi, assistant(call('a', { input: [] })), user(result('a'))),
      'messages.1.content.0.input: must be an object',
    ],
    ['a call from the user', chat(user(call('a'))), 'messages.0.content.0: a tool_use belongs'],
    ['a result from Claude', chat(assistant(result('a')), hi), 'content.0: a tool_result belongs'],

    ['a number as a result', resultOf(3), `${RESULT}.content: must be a string or a list`],
    ['a list of rows as a result', resultOf([{ id: 1 }]), `${RESULT}.content.0: must be a block`],
    ['an empty error', resultOf('', { is_error: true }), `${RESULT}.content: an error result must`],
    ['an error with no content', resultOf(undefined, { is_error: true }), 'must not be empty'],
    ['an image in an error', resultOf([image()], { is_error: true }), 'can hold only text'],
    [
      'a reference among text',
      declaring(resultOf([reference(), text('x')])),
      'tool_reference cannot be mixed',
    ],
    ['a search result among text', resultOf([searchResult, text('x')]), 'search_result cannot be'],
    [
      'a long reference',
      declaring(resultOf([reference('a'.repeat(65))]), 'a'.repeat(65)),
      `${RESULT}.content.0.tool_name:`,
    ],

    ['empty text', chat(user(text(''))), 'messages.0.content.0: text must not be empty'],
    ['blank text in a result', resultOf([text(' \n')]), `${RESULT}.content.0: text must not`],
    ['blank text in system', request({ system: [text(' ')] }), 'system.0: text must not'],
    ['a message of no blocks', chat(hi, assistant(), hi), 'messages.1.content: a message must not'],
    [
      'a message of an empty string',
      chat({ role: 'user', content: '' }),
      'messages.0.content: text',
    ],
    ['a lone surrogate', resultOf('😀'.slice(0, 1)), `${RESULT}.content: holds a lone surrogate`],
    ['a lone surrogate in a key', request({ metadata: { '\udc00': 1 } }), 'metadata.\ufffd: holds'],

    ['five breakpoints', chat(user(...times(5, cached()))), 'content.4.cache_control: at most 4'],
    [
      'a fifth breakpoint at the top level',
      { ...chat(user(...times(4, cached()), text('x'))), ...mark() },
      'cache_control: at most 4',
    ],
    [
      'a 1h breakpoint after a 5m one',
      request({ tools: [tool(mark())], system: [cached('1h')] }),
      'system.0.cache_control: a 1h breakpoint cannot follow the 5m one at tools.0',
    ],

    [
      'text while a server call is pending',
      chat(hi, assistant(search, call('a')), user(result('a'), text('x'))),
      'messages.2.content.1: only tool results may follow while "s" is pending',
    ],
    [
      'text during a programmatic call',
      programmatic(result('a'), text('x')),
      'content.1: only tool',
    ],
    [
      'a programmatic call with no container',
      { ...programmatic(result('a')), container: {} },
      'container:',
    ],
    [
      'an image for a programmatic call',
      programmatic(result('a', { content: [image()] })),
      `${RESULT}.content.0: a programmatic call's result can hold only text`,
    ],

    [
      'a prefill on 4.6',
      prefilled('claude-opus-4-6'),
      'messages.1: "claude-opus-4-6" does not take',
    ],
    [
      'a prefill on 5',
      prefilled('us.anthropic.claude-sonnet-5-v1:0'),
      'trailing assistant message',
    ],
    ['a forced choice on Opus 5.5', forced('claude-opus-5-5'), 'tool_choice:'],
    ['a forced choice on Opus 5.6', forced('claude-opus-5-6'), 'tool_choice:'],
    ['a forced choice on Sonnet 5.5', forced('claude-sonnet-5-5'), 'tool_choice:'],
    [
      'a forced choice with manual thinking',
      forced('claude-haiku-4-5', { thinking: { type: 'enabled', budget_tokens: 1024 } }),
      'tool_choice: a tool cannot be forced while',
    ],

    [
      'bytes that are no image',
      resultOf([image('AAAA')]),
      `${RESULT}.content.0.source.data: is not`,
    ],
    ['the wrong media type', chat(user(image(png(1, 1), 'image/gif'))), 'the bytes are image/png'],
    [
      'over 10 MB of base64',
      chat(user(image(png(1, 1, 8_000_000)))),
      'characters is over the limit',
    ],
    ['over 8,000 px', chat(user(image(png(1, 8001)))), 'source.data: a side of 8001 px'],
    [
      'over 2,000 px among 21 images',
      chat(user(image(png(2001, 1)), ...times(20, image()))),
      'messages.0.content.0.source.data: a side of 2001 px',
    ],
    ['a system message first', chat(system), 'messages.0: a system message must follow'],
    [
      'a system message after a reply',
      chat(hi, assistant(text('x')), system),
      'messages.2: a system',
    ],
    ['a system message before a user turn', chat(hi, system, hi), 'messages.1: a system'],
    [
      'a breakpoint in a message that will be cleared',
      chat(hi, { ...system, clear_at: 'next_user_message', content: [cached()] }),
      'messages.1.content.0.cache_control: a message with clear_at',
    ],
    ['over 32 MB', request({ system: 'é'.repeat(16 * 1024 * 1024) }), 'over the limit of 32 MB'],
  ])('%s', (_name, body, problem) => {
    expect(checkRequest(body)).toEqual([expect.stringContaining(problem)]);
  });
});

describe('accepts', () => {
  const two = assistant(call('a'), call('b'));

  test.each<[string, unknown]>([
    ['results in any order', chat(hi, two, user(result('b'), result('a')))],
    ['text after the results', answered(result('a'), text('x'))],
    ['an empty result', resultOf('')],
    ['a result of no blocks', resultOf([], { is_error: false })],
    ['a result with no content', resultOf(undefined)],
    ['two messages of one role', chat(hi, hi, two, user(result('a')), user(result('b')))],
    ['an assistant message first', chat(assistant(text('Hello')), hi)],
    ['system messages, last too', chat(hi, system, assistant(text('x')), hi, system)],
    ['two system messages in a row', chat(hi, system, system)],
    ['a system message with no text, anywhere', chat({ role: 'system', output_config: {} }, hi)],
    [
      'a breakpoint that is never cleared',
      chat(hi, { ...system, clear_at: 'never', content: [cached()] }),
    ],
    [
      'an unmarked message that will be cleared',
      chat(hi, { ...system, clear_at: 'next_user_message' }),
    ],
    ['a system message that only configures', chat(hi, { role: 'system', output_config: {} })],
    [
      'an id reused in a later turn',
      chat(hi, assistant(call('a')), user(result('a')), assistant(call('a')), user(result('a'))),
    ],
    ['a tool no longer listed', { ...answered(result('a')), tools: [tool({ name: 'other' })] }],
    ['no tools on a follow-up', answered(result('a'))],
    ['results alone in a thread', { ...chat(user(result('a'))), thread: { type: 'continue' } }],
    ['references alone', declaring(resultOf([reference(), reference()]))],
    ['an unknown kind of block', chat(hi, assistant({ type: 'hologram' }), hi)],
    ['empty thinking', chat(hi, assistant({ type: 'thinking', thinking: '', signature: 's' }), hi)],
    ['a whole surrogate pair', resultOf('😀')],
    ['four breakpoints, 1h first', chat(user(cached('1h'), ...times(3, cached('5m'))))],
    ['a top-level mark on a marked block', { ...chat(user(...times(4, cached()))), ...mark() }],
    ['text after a finished server call', chat(hi, assistant(search, found), hi)],
    ['a programmatic call with its container', programmatic(result('a'))],
    [
      'no container once the programmatic call is over',
      chat(hi, assistant(fromCode), user(result('a')), assistant(text('x')), hi),
    ],
    ['a prefill on 4.5', prefilled('claude-haiku-4-5-20251001')],
    ['a prefill on a dated 4', prefilled('claude-sonnet-4-20250514')],
    ['a paused reply last', chat(hi, assistant(search))],
    ['a compaction last', chat(hi, assistant({ type: 'compaction', content: 'So far' }))],
    [
      'a forced choice with adaptive thinking',
      forced('claude-opus-4-6', { thinking: { type: 'adaptive' } }),
    ],
    ['sampling fields', request({ temperature: 0, top_p: 1, top_k: 5 })],
    ['8,000 px among 20 images', chat(user(image(png(8000, 8000)), ...times(19, image())))],
  ])('%s', (_name, body) => {
    expect(checkRequest(body)).toEqual([]);
  });
});

describe('never throws', () => {
  const cycle: Record<string, unknown> = {};
  cycle.self = cycle;

  test.each<[string, unknown]>([
    ['nothing', undefined],
    ['a list', []],
    ['a cycle', cycle],
    ['a bigint', request({ max_tokens: 1n })],
  ])('on %s', (_name, body) => {
    expect(checkRequest(body)).toEqual([expect.stringMatching(/^body: /)]);
  });

  test('and names a path inside the body, whatever JSON stands in any place', () => {
    const places = (junk: unknown) => [
      ...['model', 'system', 'tools', 'messages', 'tool_choice', 'container'].map((key) =>
        request({ [key]: junk }),
      ),
      chat(junk, user(junk), assistant(call('a', { id: junk, caller: junk })), user(text(junk))),
      resultOf([junk, { type: 'image', source: junk }, { type: junk, cache_control: junk }]),
      withTools(junk, tool({ name: junk, input_examples: junk }), tool({ input_schema: junk })),
      withTools(tool({ strict: true, input_schema: { properties: { a: junk }, $ref: junk } })),
    ];
    const junk = fc.oneof(fc.jsonValue(), fc.constant({ toString: 1, valueOf: 1 }));

    fc.assert(
      fc.property(junk, (value) => {
        const problems = places(value).flatMap(checkRequest);
        expect(problems.filter((problem) => problem.startsWith('body:'))).toEqual([]);
      }),
      { numRuns: 300 },
    );
  });
});
