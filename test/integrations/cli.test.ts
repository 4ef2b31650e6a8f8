import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { App, pinned } from '../support/app';
import { cleanEnv, exec, runExample } from '../support/processes';
import { installApp } from './cli-app';
import { MODULES } from './cli-modules';
import { closeAll, connect, CURRENT, PREVIOUS, textOf, YES } from './mcp/connections';

const SHOP = 'dist/shop.cjs';
const ADMIN = ['--context', '{"role":"admin"}'];
const HOSTILE = 'a\u001b]0;title\u0007b\u009b2Jc\rd\u202ee';
const CONTROLS = /[^\P{Cc}\n]|\u202e/u;

const app = new App();
const program = path.join(app.dir, 'node_modules/.bin/toolhost');
const toolhost = (...args: string[]) => exec(program, args, { cwd: app.dir });

beforeAll(async () => {
  await installApp(app);
  await app.install(pinned('@modelcontextprotocol/server'));
  app.write({ ...MODULES, 'src/own-server.cts': MODULES['src/own-server.mts'] });
  await app.compile();
}, 600_000);
afterEach(closeAll);
afterAll(() => app.remove());

describe('list', () => {
  test("shows each tool's parameters and size, and names those that are off", async () => {
    const [add] = JSON.parse((await toolhost('list', SHOP, '--json')).stdout);
    const { code, stdout, stderr } = await toolhost('list', SHOP);
    expect(code).toBe(0);
    expect(stdout).toContain(
      [
        `add  (${JSON.stringify(add).length} bytes, read-only)`,
        '  Adds two numbers.',
        '    a  number  required  The first',
        '    b  number  = 1',
      ].join('\n'),
    );
    expect(stdout).toContain('    tags   ("x" | "y")[]  optional  Unused');
    expect(stdout).toMatch(/^refund {2}\(\d+ bytes, needs approval\)$/m);
    expect(stdout).toMatch(/\n6 tools, [\d,]+ bytes of JSON\n$/);
    expect(stdout).not.toMatch(CONTROLS);
    expect(stderr).toBe('Connecting…\nNot enabled without a --context: audit\n');
  });

  test('--json prints what the API gets for the context, and nothing else', async () => {
    const script = `console.error(JSON.stringify(require('./plain').tools({ role: 'admin' }))); process.exit()`;
    const { stderr: expected } = await exec(process.execPath, ['-e', script], { cwd: app.dir });
    const tools = JSON.parse((await toolhost('list', SHOP, '--json', ...ADMIN)).stdout);
    expect(tools).toHaveLength(7);
    expect(tools).toEqual(JSON.parse(expected));
  });
});

describe('check', () => {
  test('lists every definition error, and exits with 1', async () => {
    const { code, stdout } = await toolhost('check', 'dist/broken.cjs');
    expect(code).toBe(1);
    expect(stdout).toMatch(/^error {2}Broken\.sum.*\nerror {2}Broken\.other.*\n2 errors\n$/);
  });

  test('warns of a parameter with no description, at any depth, and exits with 0', async () => {
    expect(await toolhost('check', SHOP)).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(
        /^warning {2}Shop\.add: .*"b".*\n7 tools of about \d+ tokens, 0 errors, 1 warning\n$/,
      ),
    });
    expect((await toolhost('check', 'dist/nested.cjs')).stdout).toContain('"lines[].sku"');
  });

  test("lists what the API would reject, and each of the host's warnings once", async () => {
    const { code, stdout, stderr } = await toolhost('check', 'rejected.js');
    expect(code).toBe(1);
    expect(stdout.trimEnd().split('\n')).toEqual([
      expect.stringMatching(
        /^error {2}The tool bad: the API would reject it\. input_schema\.anyOf/,
      ),
      expect.stringMatching(/^warning {2}g: its class name looks minified/),
      expect.stringMatching(/^warning {2}Every tool is deferred/),
      expect.stringMatching(
        /^2 tools of about \d+ tokens \(0 tokens not deferred\), 1 error, 2 warnings$/,
      ),
    ]);
    expect(stderr).toBe('Warning: The app has a warning of its own.\n');
  });

  test('lists a loose field with the entry that tightens it, unless it has one', async () => {
    const { code, stdout, stderr } = await toolhost('check', 'dist/loose.cjs');
    expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    expect(stdout.trimEnd().split('\n')).toEqual([
      expect.stringMatching(/^hint .*tags.*fields: \{ tags: \{ type: \[String\] \} \}/),
      expect.stringMatching(/^2 tools of about \d+ tokens, 0 errors, 0 warnings, 1 hint$/),
    ]);
  });

  test('lists hints, and exits with 0', async () => {
    expect(await toolhost('check', 'remote.mjs')).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(
        /^hint .*offered as crm_find.*\n1 tool of about \d+ tokens, 0 errors, 0 warnings, 1 hint\n$/,
      ),
    });
  });

  test.each([
    [0, ['no tools']],
    [12, []],
    [16, ['32 optional parameters']],
    [21, ['21 strict tools', '42 optional parameters', '21 union-typed parameters']],
  ])('with %d strict tools, warns of %j', async (tools, warnings) => {
    const options = { cwd: app.dir, env: { TOOLS: String(tools) } };
    const { code, stdout } = await exec(program, ['check', 'dist/strict.cjs'], options);
    expect(code).toBe(0);
    expect(stdout.match(/^warning.*/gm) ?? []).toEqual(
      warnings.map((one) => expect.stringContaining(one)),
    );
  });
});

describe('call', () => {
  test('takes its input inline, from a file or from standard input', async () => {
    app.write({ 'windows.json': '\uFEFF{\r\n  "a": 2\r\n}\r\n' });
    const results = [
      await toolhost('call', SHOP, 'add', '{"a": 2}'),
      await toolhost('call', SHOP, 'add', '@windows.json'),
      await exec(program, ['call', SHOP, 'add', '-'], { cwd: app.dir, input: '{"a": 2}' }),
    ];
    expect(results).toEqual(
      Array(3).fill({ code: 0, stdout: '3\n', stderr: 'Connecting…\nadding\n' }),
    );
  });

  test('says what it repaired, and exits with 1 on an error result', async () => {
    expect((await toolhost('call', SHOP, 'add', '{"a": "2"}')).stderr).toContain(
      'Repaired a: parsed_number',
    );
    expect(await toolhost('call', SHOP, 'add')).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining('Error: Invalid input\na: '),
    });
  });

  test('runs a call that needs approval only with --approve', async () => {
    expect(await toolhost('call', SHOP, 'refund')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/did not run[^]*add --approve/),
    });
    expect((await toolhost('call', SHOP, 'refund', '--approve')).stdout).toBe('refunded\n');
  });

  test('gives tools the --context', async () => {
    app.write({ 'admin.json': ADMIN[1]! });
    expect((await toolhost('call', SHOP, 'audit', '--context', '@admin.json')).stdout).toBe(
      '{"role":"admin"}\n',
    );
    expect((await toolhost('call', SHOP, 'audit')).stderr).toContain('Pass a --context');
    expect((await toolhost('call', 'needs-context.js', 'name')).stderr).toContain('pass --context');
  });

  test('sums up a document, and prints it whole with --json', async () => {
    expect((await toolhost('call', SHOP, 'manual')).stdout).toMatch(
      /^Here:\n\[application\/pdf, 8 bytes/,
    );
    const { content } = JSON.parse((await toolhost('call', SHOP, 'manual', '--json')).stdout);
    expect(content[1].source.data).toBe(btoa('%PDF-1.4'));
  });

  test('prints all of a result that is larger than a pipe holds', async () => {
    const { stdout } = await toolhost('call', SHOP, 'echo', '{"text": "語", "times": 99000}');
    expect(stdout).toBe(`${'語'.repeat(99_000)}\n`);
  });

  test("lets none of a tool's text command the terminal", async () => {
    const input = JSON.stringify({ text: HOSTILE });
    const plain = await toolhost('call', SHOP, 'echo', input);
    expect(plain.stdout).toBe('a\\u001b]0;title\\u0007b\\u009b2Jc\\u000dd\\u202ee\n');
    const json = await toolhost('call', SHOP, 'echo', input, '--json');
    expect(JSON.parse(json.stdout).content).toBe(HOSTILE);
    const shout = await toolhost('call', SHOP, 'shout', input);
    expect(shout.stderr.match(/d\\u202ee/g)).toHaveLength(5);
    expect(json.stdout + shout.stdout + shout.stderr).not.toMatch(CONTROLS);
  });

  test('aborts the call on Ctrl-C', async () => {
    const child = spawn(program, ['call', SHOP, 'wait'], { cwd: app.dir, env: cleanEnv() });
    let stderr = '';
    child.stderr.on('data', (chunk) => {
      stderr += chunk;
      if (stderr.endsWith('waiting\n')) child.kill('SIGINT');
    });
    expect(await once(child, 'close')).toEqual([1, null]);
    expect(stderr).toContain('The call was aborted while it ran');
  });
});

describe('mcp', () => {
  const stdio = (command: string, ...args: string[]) =>
    new StdioClientTransport({ command, args, cwd: app.dir, stderr: 'ignore' });

  test.each([CURRENT, PREVIOUS])('serves the official client (%s)', async (revision) => {
    const client = await connect(stdio(program, 'mcp', SHOP, ...ADMIN), {
      revision,
      ask: () => YES,
    });
    expect((await client.listTools()).tools).toHaveLength(7);
    expect(await textOf(client, 'audit')).toBe('{"role":"admin"}');
    expect(await textOf(client, 'echo', { text: HOSTILE })).toBe(HOSTILE);
    expect(await textOf(client, 'refund')).toBe('refunded');
  });

  test('writes only protocol to standard output, and ends when its input does', async () => {
    const child = spawn(program, ['mcp', SHOP], { cwd: app.dir, env: cleanEnv() });
    const output = { stdout: '', stderr: '' };
    child.stderr.on('data', (chunk) => (output.stderr += chunk));
    child.stdout.on('data', (chunk) => {
      output.stdout += chunk;
      if (output.stdout.includes('jsonrpc')) child.stdin.end();
    });
    const params = { name: 'add', arguments: { a: 2 } };
    child.stdin.write(
      `${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params })}\n`,
    );
    expect(await once(child, 'close')).toEqual([0, null]);
    expect(JSON.parse(output.stdout)).toMatchObject({
      id: 1,
      result: { content: [{ text: '3' }] },
    });
    expect(output.stderr).toBe('Connecting…\nadding\n');
  });

  test.each(['mjs', 'cjs'])("an app's own server compiles and serves as .%s", async (extension) => {
    const client = await connect(stdio(process.execPath, `dist/own-server.${extension}`), {
      ask: () => YES,
    });
    expect(await textOf(client, 'method')).toBe('tools/call');
  });
});

describe('modules and mistakes', () => {
  test('loads an ES module with an async function, and module.exports', async () => {
    expect((await toolhost('call', 'dist/esm.mjs', 'ping')).stdout).toBe('pong\n');
    expect((await toolhost('call', './plain', 'add', '{"a":1}')).stdout).toBe('2\n');
  });

  test('--help names each command', async () => {
    const { code, stdout } = await toolhost('--help');
    expect(code).toBe(0);
    expect(stdout).toMatch(/list <module>[^]*check <module>[^]*call <module>[^]*mcp <module>/);
  });

  test.each([
    [[], /Name a command/],
    [['lsit', SHOP], /no command "lsit": use list/],
    [['list'], /Usage: toolhost list <module>/],
    [['list', SHOP, '--jsno'], /Unknown option '--jsno'\.\nSee toolhost --help/],
    [['mcp', SHOP, '--approve'], /mcp does not take --approve/],
    [['list', 'dist/missing.js'], /no module at .*missing\.js\. Compile with tsc/],
    [['list', 'tsconfig.json'], /tsconfig\.json is not a JavaScript module\. Compile with tsc/],
    [['check', 'src/shop.cts'], /is TypeScript.*Compile with tsc/],
    [['list', 'named.mjs'], /export default new ToolHost/],
    [['list', 'class.mjs'], /export default new ToolHost/],
    [['list', 'forgetful.mjs'], /did not return a ToolHost/],
    [['call', SHOP, 'add', '{a:1}'], /not valid JSON[^]*arrived as: \{a:1\}\nQuote it/],
    [['call', SHOP, 'add', '{"a":', '1}'], /Put the JSON in quotes/],
    [['call', SHOP, 'add', '@missing.json'], /\(missing\.json\) cannot be read/],
    [['call', SHOP, 'add', '@utf16.json'], /Save it as UTF-8/],
    [['call', SHOP, 'add', '-'], /\(standard input\) is not valid JSON: it is empty/],
    [['call', SHOP, 'add', '@comma.json'], /\(comma\.json\) is not valid JSON.*\(line 3\b/],
    [['list', SHOP, '--context', '{"id":9007199254740993}'], /number in "id" is too large/],
    [['list', SHOP, '--context', 'admin'], /--context is not valid JSON/],
  ])('%j says what to do', async (args, advice) => {
    app.write({ 'comma.json': '{\r\n  "a": 1,\r\n}' });
    writeFileSync(path.join(app.dir, 'utf16.json'), '\uFEFF{"a": 1}', 'utf16le');
    const { code, stdout, stderr } = await toolhost(...args);
    expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
    expect(stderr).toMatch(advice);
    expect(stderr).not.toMatch(/\n +at /);
  });

  test.each([
    ['throws.js', /DATABASE_URL is not set\n +at .*throws\.js/],
    ['dist/broken.cjs', /not defined correctly:\n- Broken\.sum/],
    ['stuck.mjs', /will never settle/],
  ])('a fault in %s exits with 1', async (file, message) => {
    expect(await toolhost('list', file)).toEqual({
      code: 1,
      stdout: '',
      stderr: expect.stringMatching(message),
    });
  });
});

test('the example runs', async () => {
  const { code, stdout } = await runExample('cli');
  expect(code).toBe(0);
  expect(stdout).toMatch(
    /2 tools of about \d+ tokens, 0 errors, 1 warning[^]*"id":"A-1"[^]*Refunded 990 cents/,
  );
  expect(stdout.match(/exit code \d/g)).toEqual(['exit code 1', 'exit code 1']);
});
