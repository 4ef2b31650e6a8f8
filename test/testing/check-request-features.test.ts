import { checkRequest } from 'toolhost/testing';
import {
  assistant,
  call,
  chat,
  hi,
  image,
  request,
  result,
  text,
  tool,
  user,
  withTools,
} from './requests';

const wait = { type: 'wait_20261101', name: 'wait' };
const running = result('a', { status: 'running' });
const started = [hi, assistant(call('a')), user(running)];
const withWait = (...messages: unknown[]) => ({ ...chat(...messages), tools: [tool(), wait] });
const later = (...blocks: unknown[]) => withWait(...started, assistant(text('x')), user(...blocks));

const fallback = { type: 'fallback', from: { model: 'a' }, to: { model: 'b' } };
const thought = { type: 'thinking', thinking: '', signature: 's' };
const found = (enabled?: boolean) => ({
  type: 'search_result',
  source: 's',
  title: 't',
  content: [text('x')],
  citations: { enabled },
});
const pdf = (body: string) => ({
  type: 'document',
  source: { type: 'base64', media_type: 'application/pdf', data: btoa(`%PDF-1.4 ${body}`) },
});
const closed = (a: object) => ({ type: 'object', properties: { a }, additionalProperties: false });
const strict = (a: object) => withTools(tool({ strict: true, input_schema: closed(a) }));
const fromCode = (fields: object) =>
  withTools(tool({ allowed_callers: ['code_execution_20260120'], ...fields }));
const format = (schema: object) => ({ output_config: { format: { type: 'json_schema', schema } } });

test.each<[string, object, string]>([
  [
    'a running result without the wait tool',
    { ...chat(...started), tools: [tool()] },
    'tools: must hold { type: "wait_20261101"',
  ],
  [
    'a finished async call without the wait tool',
    { ...later(result('a')), tools: [tool()] },
    'tools: must hold',
  ],
  [
    'a running call to a tool that is not listed',
    { ...chat(...started), tools: [wait] },
    '"add" cannot be left running',
  ],
  [
    "a running call to a toolset's tool",
    withWait(hi, assistant(call('a', { toolset_name: 'browser' })), user(running)),
    'cannot be left running',
  ],
  [
    'a running call from code',
    {
      ...withWait(
        hi,
        assistant(call('a', { caller: { type: 'code_execution_20260120' } })),
        user(running),
      ),
      container: 'c',
    },
    'a call from code cannot be left running',
  ],
  [
    'a custom tool named wait beside the wait tool',
    withTools(tool({ name: 'wait' }), wait),
    'name of an earlier tool',
  ],
  ['a renamed wait tool', withTools({ ...wait, name: 'sleep' }), 'tools.0.name: must be "wait"'],
  [
    'an unanswered wait',
    withWait(...started, assistant(call('w', { name: 'wait' })), user(result('a'))),
    '"w" has no tool_result',
  ],
  ['an empty final result', later(result('a', { content: undefined })), 'must not be empty'],
  ['a second final result', later(result('a'), result('a')), 'already has a tool_result'],
  [
    'an unknown status',
    later(result('a', { status: 'done' })),
    'must be running, completed or failed',
  ],
  [
    'async tools on an older model',
    { ...withWait(...started), model: 'claude-opus-4-7' },
    'has no async tools',
  ],
  [
    'server compaction after a running result',
    { ...withWait(...started), compaction: {} },
    'compaction: cannot be used',
  ],
  [
    'a call id with punctuation',
    chat(hi, assistant(call('a.b:1')), user(result('a.b:1'))),
    'id: "a.b:1" must match',
  ],
  [
    'a call before a fallback block',
    chat(hi, assistant(call('a'), fallback), user(result('a'))),
    'must be left out',
  ],
  [
    'thinking before a fallback block',
    chat(hi, assistant(thought, fallback, text('x')), hi),
    'must be left out',
  ],
  ['101 images', chat(user(...Array(101).fill(image()))), 'content.100: at most 100 images'],
  ['an encrypted PDF', chat(user(pdf('trailer << /Encrypt 5 0 R >>'))), 'must not be encrypted'],
  ['mixed citations', chat(user(found(true), found())), 'content.1.citations: differs'],
  [
    'citations with an output format',
    { ...chat(user(found(true))), ...format(closed({})) },
    'cannot be enabled together',
  ],
  [
    'an open output format',
    request(format({ type: 'object' })),
    'must be false in an output format',
  ],
  [
    'a cache mark on thinking',
    chat(hi, assistant({ ...thought, cache_control: { type: 'ephemeral' } }), hi),
    'a thinking block cannot be a cache breakpoint',
  ],
  [
    'a word boundary in a strict tool',
    strict({ type: 'string', pattern: '\\bx' }),
    'word boundaries',
  ],
  [
    'anyOf inside allOf in a strict tool',
    strict({ allOf: [{ anyOf: [{ type: 'string' }] }] }),
    'cannot be inside allOf',
  ],
  [
    'a strict tool that code may call',
    fromCode({ strict: true, input_schema: closed({}) }),
    'cannot be strict',
  ],
  [
    'a recursive tool that code may call',
    fromCode({ input_schema: closed({ $ref: '#' }) }),
    'cannot have a recursive schema',
  ],
  [
    'a forced tool on Fable 5.2',
    { ...withTools(tool()), model: 'claude-fable-5-2', tool_choice: { type: 'any' } },
    'cannot be forced',
  ],
  [
    'a forced tool on Mythos 5.1',
    { ...withTools(tool()), model: 'claude-mythos-5-1', tool_choice: { type: 'any' } },
    'cannot be forced',
  ],
])('rejects %s', (_name, body, problem) => {
  expect(checkRequest(body)).toEqual([expect.stringContaining(problem)]);
});

test.each<[string, object]>([
  ['a late result alone', later(result('a'))],
  [
    'progress and then a late error',
    withWait(
      ...started,
      assistant(text('x')),
      user(running),
      assistant(text('y')),
      user(result('a', { is_error: true })),
    ),
  ],
  [
    "a late result beside the wait's own",
    withWait(
      ...started,
      assistant(call('w', { name: 'wait' })),
      user(result('w'), result('a'), text('Hi')),
    ),
  ],
  ['a call that is still running', later(text('Any news?'))],
  ['the wait tool with nothing running', withTools(wait)],
  ['a custom tool named wait on its own', withTools(tool({ name: 'wait' }))],
  [
    'a call after a fallback block',
    chat(hi, assistant(text('x'), fallback, thought, call('a')), user(result('a'))),
  ],
  ['100 images', chat(user(...Array(100).fill(image())))],
  ['a PDF that mentions encryption', chat(user(pdf('(/Encrypt is a key)')))],
  ['citations on every search result', chat(user(found(true), found(true)))],
  ['a backspace in a strict pattern', strict({ type: 'string', pattern: '[\\b]\\\\b' })],
  ['a closed output format', request(format(closed({ type: 'string' })))],
])('accepts %s', (_name, body) => {
  expect(checkRequest(body)).toEqual([]);
});
