// The command on Nest apps, which are the example's and variations of it in plain JavaScript.
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { cleanEnv, exec, ROOT, runExample } from '../support/processes';
import { closeAll, connect, textOf } from './mcp/connections';

const PROGRAM = path.join(ROOT, 'dist/src/cli/main.js');
const EXAMPLE = path.join(ROOT, 'build/examples/nest-app/app.js');
const CLERK = ['--context', '{"role":"clerk","token":"clerk-token"}'];

const SHARED = `
  const { Body, Controller, Get, Module, Post } = require('@nestjs/common');
  const { NestFactory } = require('@nestjs/core');
  const { Conversations, memoryStore, Tool, ToolHost } = require('toolhost');
  const { ToolHostModule } = require('toolhost/nestjs');
  const { fakeClaude } = require('toolhost/testing');
  const chatOf = (host) => new Conversations(host, fakeClaude([]).client, { store: memoryStore(), params: { model: 'scripted', max_tokens: 9 } });
  function appOf(options, count = 1, providers = []) {
    class NotesController {
      onModuleDestroy() { console.log('Closed.'); }
    }
    for (let n = 0; n < count; n++) {
      const key = 'add' + n, descriptor = { value: (body) => body };
      Object.defineProperty(NotesController.prototype, key, descriptor);
      Body()(NotesController.prototype, key, 0);
      Post(key)(NotesController.prototype, key, descriptor);
    }
    Controller('notes')(NotesController);
    class AppModule {}
    Module({ imports: options ? [ToolHostModule.forRoot(options)] : [], controllers: [NotesController], providers })(AppModule);
    return NestFactory.create(AppModule, { logger: false });
  }
  const routes = { select: () => true };`;

// Inside the checkout, where the modules find Nest, and toolhost by its own name.
mkdirSync(path.join(ROOT, 'build'), { recursive: true });
const folder = mkdtempSync(path.join(ROOT, 'build/nest-cli-'));
let modules = 0;
function moduleThatExports(value: string) {
  const file = path.join(folder, `${++modules}.js`);
  writeFileSync(file, `${SHARED}\nmodule.exports = ${value};`);
  return file;
}
const toolhost = (...args: string[]) => exec(process.execPath, [PROGRAM, ...args]);

afterEach(closeAll);
afterAll(() => rmSync(folder, { recursive: true }));

test('the example checks an app that knows nothing of tools, and serves it both ways', async () => {
  const shop = path.join(ROOT, 'examples/nest-app/shop');
  const sources = readdirSync(shop).map((file) => readFileSync(path.join(shop, file), 'utf8'));
  expect(sources.join().match(/@Controller\(/g)).toHaveLength(3);
  expect(sources.join()).not.toContain('toolhost');

  const { code, stdout, stderr } = await runExample('nest-app');
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  const [check, claude, mcp] = stdout.split(/\n\n(?:With Claude|Over MCP):\n/);
  expect(check!.split('\n').slice(1)).toEqual([
    expect.stringMatching(/^hint {2}ProductsController\.list: it needs a description/),
    expect.stringMatching(
      /^skipped {2}ProductsController\.addPhoto \(POST \/products\/photo\): .*file/,
    ),
    expect.stringMatching(/^3 tools of about \d+ tokens, 0 errors, 0 warnings, 1 hint, 1 skipped$/),
  ]);
  expect(claude!.match(/^Approve \w+/gm)).toEqual(['Approve orders_update']);
  expect(claude).toContain('gives [{"name":"lamp","inStock":12}]');
  expect(mcp).toContain('viewer  sees orders_find, products_list\n');
  expect(mcp).toContain('clerk   sees orders_find, orders_update, products_list\n');
  expect(mcp).toContain('gives {"id":7,"product":"lamp","quantity":3}');
});

test('call and mcp take a function that makes an app, and its guards apply', async () => {
  const forged = ['--context', '{"role":"clerk","token":"viewer-token"}', '--approve'];
  expect(
    await toolhost('call', EXAMPLE, 'orders_update', '{"id":7,"quantity":2}', ...forged),
  ).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('HTTP 403'),
  });
  const args = [PROGRAM, 'mcp', EXAMPLE, ...CLERK];
  const env = cleanEnv() as Record<string, string>;
  const client = await connect(new StdioClientTransport({ command: process.execPath, args, env }));
  expect(await textOf(client, 'orders_find', { id: 7 })).toBe(
    '{"id":7,"product":"lamp","quantity":1}',
  );
});

test('call names --context when an app masks the error of a missing one', async () => {
  const app = moduleThatExports(
    '() => appOf({ routes: { ...routes, headers: ({ token }) => ({ token }) }, onWarning() {} })',
  );
  expect(await toolhost('call', app, 'notes_add0', '{"body":{}}', '--approve')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/internal error.*\n.*pass --context\.\nClosed\.\n$/),
  });
});

test.each([
  ['an app that has started', 'appOf({ routes, onWarning() {} }).then((app) => app.init())'],
  [
    'a Conversations',
    "(() => { class A { notes_add0() {} } Tool('Adds.')(A.prototype, 'notes_add0'); const chat = chatOf(new ToolHost([A])); chat.close = async () => console.log('Closed.'); return chat; })()",
  ],
])('list takes %s, and closes it', async (_name, value) => {
  const { code, stdout, stderr } = await toolhost('list', moduleThatExports(value), '--json');
  expect({ code, stderr }).toEqual({ code: 0, stderr: 'Closed.\n' });
  expect(JSON.parse(stdout)).toMatchObject([{ name: 'notes_add0' }]);
});

test('check lists each route that needs an input, and names toolSearch for a large list', async () => {
  const large = await toolhost('check', moduleThatExports('() => appOf({ routes }, 300)'));
  expect(large.code).toBe(0);
  expect(large.stdout.match(/^hint {2}NotesController\.add\d+: it needs an input/gm)).toHaveLength(
    300,
  );
  const [, tokens] = /\n300 tools of about ([\d,]+) tokens, 0 errors/.exec(large.stdout)!;
  expect(large.stdout).toContain(
    `about ${tokens} tokens of tools in every request. Set toolSearch`,
  );

  const searched = await toolhost(
    'check',
    moduleThatExports("() => appOf({ routes, toolSearch: 'bm25' }, 300)"),
  );
  expect(searched.stdout).toContain('(0 tokens not deferred)');
  expect(searched.stdout).not.toContain('toolSearch');
});

test("check lists an app's definition errors, and an app with no host is a mistake", async () => {
  expect(
    await toolhost(
      'check',
      moduleThatExports('() => appOf({ routes: { select: async () => true } })'),
    ),
  ).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/^error {2}routes\.select: it returns a promise.*\n1 error\n$/),
  });
  expect(await toolhost('list', moduleThatExports('() => appOf()'))).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('has no ToolHost. Add ToolHostModule.forRoot'),
  });
});

test("the loader gives an app's Conversations, and the findings name their tools", async () => {
  const app = moduleThatExports(
    "() => appOf({ routes }, 2, [{ provide: 'chat', inject: [ToolHost], useFactory: chatOf }])",
  );
  const script = `(async () => {
    const { host, chat, close } = await require('./src/cli/module/load-module').loadModule(process.argv[1]);
    const findings = await require('./src/cli/findings').findingsOf(require('./src/host').runtimeOf(host));
    console.log(JSON.stringify({ chat: chat.constructor.name, findings }));
    await close();
  })()`;
  const { stdout } = await exec(process.execPath, ['--require', 'tsx/cjs', '-e', script, app]);
  const [json, closed] = stdout.split('\n');
  const { chat, findings } = JSON.parse(json!);
  expect([chat, closed]).toEqual(['Conversations', 'Closed.']);
  expect(
    findings.filter(({ level }: any) => level === 'hint').map(({ tool }: any) => tool),
  ).toEqual(['notes_add0', 'notes_add0', 'notes_add1', 'notes_add1']);
});
