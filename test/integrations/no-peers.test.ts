import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { App } from '../support/app';
import { exec, ROOT, succeed } from '../support/processes';
import { installApp } from './cli-app';

const manifest = JSON.parse(readFileSync(path.join(ROOT, 'package.json'), 'utf8'));
const OPTIONAL_PEERS = Object.keys(manifest.peerDependenciesMeta);

const TOOLS = `
  import { Param, Tool, ToolHost } from 'toolhost';
  class Maths {
    @Tool('Adds two numbers.')
    add(@Param('a') a: number, @Param('b') b: number): number { return a + b; }
  }
  export default new ToolHost([new Maths()]);`;

const CHAT = `
  import { userMessage } from 'toolhost';
  import { fakeClaude, reply, toolUse } from 'toolhost/testing';
  const { client } = fakeClaude([reply(toolUse('add', { a: 1, b: 2 })), reply('Done.')]);
  void host
    .run(client, { model: 'scripted', max_tokens: 100, messages: [userMessage('1 + 2?')] })
    .then(({ status, messages }) => console.log(JSON.stringify([status, messages[2]?.content])));`;

const app = new App();
beforeAll(async () => {
  await installApp(app);
  const chat = TOOLS.replace('export default', 'const host =') + CHAT;
  app.write({ 'src/tools.ts': TOOLS, 'src/chat.cts': chat, 'src/chat.mts': chat });
  // skipLibCheck is off, so a declaration file that names a missing peer fails here.
  await app.compile();
}, 600_000);
afterAll(() => app.remove());

test('installing the package brings no optional peer, but for the one that the SDK needs', async () => {
  expect(OPTIONAL_PEERS).toContain('@modelcontextprotocol/server');
  const isThere = (name: string) => existsSync(path.join(app.dir, 'node_modules', name));
  expect([...OPTIONAL_PEERS, 'toolhost'].filter(isThere)).toEqual([
    '@opentelemetry/api',
    'toolhost',
  ]);
  const [{ dependents }] = JSON.parse(
    await app.run('npm', ['explain', '--json', '@opentelemetry/api']),
  );
  const requirers = dependents.filter(({ type }: any) => type !== 'peerOptional');
  expect(requirers.map(({ from }: any) => from.name)).toEqual(['@anthropic-ai/sdk']);
});

test.each(['chat.cjs', 'chat.mjs'])('%s compiles, and completes a scripted chat', async (file) => {
  expect(JSON.parse(await app.run(process.execPath, [`dist/${file}`]))).toMatchObject([
    'done',
    [{ type: 'tool_result', content: '3', is_error: false }],
  ]);
});

test('the command works, and for mcp says what to install', async () => {
  const toolhost = path.join(app.dir, 'node_modules/.bin/toolhost');
  expect(await app.run(toolhost, ['call', 'dist/tools.js', 'add', '{"a":1,"b":2}'])).toBe('3\n');
  expect(await exec(toolhost, ['mcp', 'dist/tools.js'], { cwd: app.dir })).toEqual({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining('npm install @modelcontextprotocol/server'),
  });
});

// In the checkout, where every optional peer is there to be loaded.
test('importing toolhost loads no optional peer, nor the SDK, nor ajv', async () => {
  const script = `require('toolhost'); console.log(JSON.stringify(Object.keys(require.cache)))`;
  const files: string[] = JSON.parse(await succeed(process.execPath, ['-e', script]));
  const isLoaded = (name: string) =>
    files.some((file) => file.includes(path.join('node_modules', name, path.sep)));
  const watched = [...OPTIONAL_PEERS, '@anthropic-ai/sdk', 'ajv', 'reflect-metadata'];
  expect(watched.filter(isLoaded)).toEqual(['reflect-metadata']);
});
