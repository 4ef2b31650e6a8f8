import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type Anthropic from '@anthropic-ai/sdk';
import { apiError, fakeClaude, reply, toolUse } from 'toolhost/testing';
import { withLoopbackApi } from '../support/loopback-api';
import { exec, ROOT, succeed } from '../support/processes';
import { EVAL_MODULES } from './cli-eval-modules';

type Script = (request: Anthropic.MessageCreateParams) => Anthropic.Message | Response;

const MODEL = ['--model', 'claude-sonnet-5-6'];
const NO_KEY = { ANTHROPIC_API_KEY: '' };
const CASES = [
  { prompt: 'Refund order 7', expect: [{ name: 'refund', input: { orderId: 7 } }] },
  { name: 'vague', prompt: 'Undo order 8', expect: [{ name: 'refund' }], never: ['delete_order'] },
];

// Inside the checkout, where the modules find the built package by its name.
mkdirSync(path.join(ROOT, 'build'), { recursive: true });
const cwd = mkdtempSync(path.join(ROOT, 'build/eval-'));
const write = (name: string, text: string) => writeFileSync(path.join(cwd, name), text);
beforeAll(() => {
  for (const [name, text] of Object.entries(EVAL_MODULES)) write(name, text);
  write('cases.json', JSON.stringify(CASES));
  write('one.json', JSON.stringify(CASES.slice(0, 1)));
});
afterAll(() => rmSync(cwd, { recursive: true }));

const model: Script = ({ messages }) => {
  if (messages.length > 1) return reply('It is\ndone.\u001b[2J');
  return JSON.stringify(messages).includes('Refund')
    ? reply(toolUse('refund', { orderId: '7' }))
    : reply(toolUse('find_order', { orderId: 8 }), toolUse('delete_order', { orderId: 8 }));
};

async function run(args: string[], script = model, env = {}) {
  const { fetch, requests } = fakeClaude(script);
  const command = [path.join(ROOT, 'dist/src/cli/main.js'), 'eval', ...args];
  const ended = await withLoopbackApi(fetch, (aimed) =>
    exec(process.execPath, command, { cwd, env: { ...aimed, ...env } }),
  );
  return { ...ended, requests, ran: ended.stderr.match(/(?<=^RAN ).*/gm) ?? [] };
}

test('prints progress, the table, the wrong calls and the tokens, and exits with 1', async () => {
  const { code, stdout, stderr, ran } = await run([
    'host.js',
    'cases.json',
    ...MODEL,
    '--repeat',
    '2',
  ]);
  expect(stdout).toBe(`#  Result  Passed  Tokens  Case
1    pass     2/2      60  Refund order 7
2    FAIL     0/2      60  vague

Case 2: vague
  2 of 2 attempts:
    missing     refund
    never       delete_order {"orderId":8}
    called      find_order {"orderId":8}
    called      delete_order {"orderId":8}
    said        It is done.\\u001b[2J

2 of 4 attempts passed.
120 tokens: 80 input, 0 read from the cache, 0 written to it, 40 output.
`);
  expect(stderr).toMatch(/^\[1\/4\] pass {2}Refund order 7\n[^]*\] FAIL {2}vague\n/);
  expect({ code, ran }).toEqual({ code: 1, ran: ['find_order', 'find_order'] });
});

test('--json prints the report, and it exits with 0 if all passed', async () => {
  const params = ['--params', '{"system":"Be brief."}'];
  const { code, stdout, requests } = await run([
    'host.js',
    'one.json',
    ...MODEL,
    ...params,
    '--json',
  ]);
  expect(JSON.parse(stdout)).toMatchObject({
    passed: 1,
    total: 1,
    cases: [{ attempts: [{ calls: [{ name: 'refund', input: { orderId: 7 } }] }] }],
  });
  expect(requests[0]).toMatchObject({ model: MODEL[1], system: [{ text: 'Be brief.' }] });
  expect(code).toBe(0);
});

test("a Conversations gives its own params, under the command's", async () => {
  const { code, requests } = await run(['chat.js', 'one.json', '--context', '"Ann"', ...MODEL]);
  expect(requests[0]).toMatchObject({
    model: MODEL[1],
    max_tokens: 2000,
    system: [{ text: 'Serve Ann' }],
  });
  expect(code).toBe(0);
});

test('of a Nest app, only a GET route gets a request', async () => {
  write('nest.json', JSON.stringify([{ prompt: 'Purge', expect: [{ name: 'orders_purge' }] }]));
  const { code, ran } = await run(['nest.js', 'nest.json', ...MODEL], ({ messages }) =>
    messages.length > 1 ? reply('Done.') : reply(toolUse('orders_list'), toolUse('orders_purge')),
  );
  expect({ code, ran }).toEqual({ code: 0, ran: ['GET', 'list'] });
});

describe('--cassette', () => {
  const args = (file: string) => [
    'host.js',
    'cases.json',
    ...MODEL,
    '--repeat',
    '3',
    '--cassette',
    file,
  ];

  test('records, and then replays with no key and no request', async () => {
    const recorded = await run(args('tapes/whole.json'));
    expect(recorded.requests).toHaveLength(12);
    const replayed = await run(args('tapes/whole.json'), model, NO_KEY);
    expect(replayed).toMatchObject({ code: 1, stdout: recorded.stdout, requests: [] });
    expect(replayed.stderr).toContain('Replayed from tapes/whole.json');
    expect(readdirSync(path.join(cwd, 'tapes'))).toEqual(['whole.json']);

    const changed = await run([...args('tapes/whole.json'), '--params', '{"system":"New."}']);
    expect(changed).toMatchObject({ code: 1, requests: [] });
    expect(changed.stderr).toMatch(/^Case 1 .*does not match[^]*system: recorded/);
  });

  test('keeps no recording after Ctrl-C, even if the signal comes twice', async () => {
    const { code, stderr } = await run(['interrupted.js', ...args('cut/half.json').slice(1)]);
    expect({ code, left: readdirSync(path.join(cwd, 'cut')) }).toEqual({ code: 1, left: [] });
    expect(stderr).toContain('The evaluation was stopped.');
  });

  test('keeps no recording in which a request failed', async () => {
    const { code, stdout, stderr } = await run(args('broken/half.json'), (request) =>
      JSON.stringify(request.messages).includes('Undo') ? apiError(529) : model(request),
    );
    expect(stdout).toMatch(/error {7}529[^]*3 of 6 attempts passed/);
    expect(stderr).toContain('was not written');
    expect({ code, left: readdirSync(path.join(cwd, 'broken')) }).toEqual({ code: 1, left: [] });
  });
});

test.each<[string, string | undefined, string[], object, RegExp]>([
  ['no key', undefined, MODEL, NO_KEY, /needs an API key/],
  [
    'no key and no cassette',
    undefined,
    [...MODEL, '--cassette', 'no.json'],
    NO_KEY,
    /no cassette at no.json/,
  ],
  ['an empty cassette name', undefined, [...MODEL, '--cassette', ''], {}, /name of a file/],
  [
    'a cassette that cannot be written',
    undefined,
    [...MODEL, '--cassette', 'bad.json/a.json'],
    {},
    /cannot be written/,
  ],
  [
    'tools that are no list',
    undefined,
    [...MODEL, '--params', '{"tools":{}}'],
    {},
    /must be a list/,
  ],
  ['no model', undefined, [], {}, /--model/],
  ['a bad repeat', undefined, [...MODEL, '--repeat', '0'], {}, /--repeat takes/],
  ['text that is not JSON', '[{"prompt": "Hi",}]', MODEL, {}, /bad.json\) is not valid JSON/],
  [
    'a bad field',
    '[{"prompt": "Hi", "never": ["refnd"]}]',
    MODEL,
    {},
    /Case 1 \("Hi"\), never\[0\]: .*Nearest: refund/,
  ],
  [
    'a bad field and no key',
    '[{"prompt": "Hi"}]',
    MODEL,
    NO_KEY,
    /Case 1 \("Hi"\), expect: is missing/,
  ],
  [
    'a rounded id',
    '[{"context": {"id": 9007199254740993}}]',
    MODEL,
    {},
    /Case 1: the number in "id"/,
  ],
])('exits with 2 for %s, and sends nothing', async (_, cases, args, env, message) => {
  write('bad.json', cases ?? JSON.stringify(CASES));
  expect(await run(['host.js', 'bad.json', ...args], model, env)).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringMatching(message),
    requests: [],
  });
});

test("only toolhost/testing loads evaluate's code", async () => {
  const isLoadedBy = (name: string) =>
    succeed(process.execPath, [
      '-p',
      `require('${name}'), Object.keys(require.cache).some((file) => fs.readFileSync(file, 'utf8').includes('evaluate needs params'))`,
    ]);
  expect([await isLoadedBy('toolhost'), await isLoadedBy('toolhost/testing')]).toEqual([
    'false\n',
    'true\n',
  ]);
});
