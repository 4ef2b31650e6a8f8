// A new app, made word for word from the README and the guide.
import { cpSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { buildSync } from 'esbuild';
import { App, pinned } from '../support/app';
import { allBlocksOf, blocksOf } from '../support/markdown';

const GUIDE = 'docs/guides/browser-chat.md';
const [store, app] = [new App(), new App()];
const files = Object.fromEntries(
  allBlocksOf(GUIDE).flatMap(({ code }) => {
    const name = /^\/\/ ([\w-]+\.tsx?)\n/.exec(code)?.[1];
    return name ? [[name, code]] : [];
  }),
);

beforeAll(async () => {
  rmSync(path.join(app.dir, 'package.json'));
  await store.pack();
  await app.run('bash', ['-ec', blocksOf('README.md', 'sh')[1]!.replace('/path/to', store.dir)]);
  const tsconfig = JSON.parse(blocksOf('README.md', 'json')[0]!);
  tsconfig.compilerOptions.jsx = 'react-jsx';
  app.write({ ...files, 'tsconfig.json': JSON.stringify(tsconfig) });
  await app.run('bash', ['-ec', blocksOf(GUIDE, 'sh')[0]!]);

  const nest = ['common', 'core', 'platform-express', 'platform-fastify'];
  await app.install(...nest.map((name) => `@nestjs/${name}@12`), pinned('rxjs'), 'playwright-core');
  cpSync(path.join(__dirname, 'browser-app'), app.dir, { recursive: true });
}, 900_000);
afterAll(() => [store, app].forEach((folder) => folder.remove()));

test('its server has at most ten lines besides its imports', () => {
  const lines = files['server.ts']!.split('\n').filter((line) => !/^(import |\/\/|$)/.test(line));
  expect(lines.length).toBeLessThanOrEqual(10);
});

test("its page holds React and toolhost's hooks, and no server code", () => {
  const options = { entryPoints: ['page.tsx'], bundle: true, write: false, metafile: true };
  const { inputs } = buildSync({ ...options, absWorkingDir: app.dir }).metafile!;
  const others = Object.keys(inputs).filter(
    (file) => !/^node_modules\/(react|react-dom|scheduler)\//.test(file),
  );
  const hooks = 'node_modules/toolhost/dist/src/integrations/react/index.js';
  expect(others).toEqual([hooks, 'page.tsx']);
  // Next needs this to import the hooks from a server component's tree.
  expect(readFileSync(path.join(app.dir, hooks), 'utf8').slice(0, 40)).toMatch(
    /["']use client["']/,
  );
});

test('in Chromium, a user attaches, edits, approves, stops, goes offline and reloads', async () => {
  expect(await app.run(process.execPath, ['visit.mjs'])).toBe('Visited.\n');
}, 180_000);

test("the handler works on Node's server, Express, Fastify and Nest on either", async () => {
  const controller = blocksOf('docs/ai-sdk.md', 'ts').find((code) => code.includes('@Controller'));
  app.write({ 'controller.ts': controller! });
  await app.compile();
  const report = await app.run(process.execPath, ['--test-reporter=tap', 'servers.js']);
  expect(report).toMatch(/^# pass 5\n# fail 0$/m);
}, 180_000);
