// `toolhost inspect` from the packed library, in an app outside the checkout. Claude is scripted.
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { App, COMPILER_OPTIONS, pinned } from '../support/app';
import { exec, ROOT } from '../support/processes';

const DESK = path.join(ROOT, 'examples/support-desk');
const PAGE_LIBRARIES = ['@rjsf/core', '@rjsf/utils', 'jsonschema', 'react', 'react-dom'];

const app = new App();
const installed = path.join(app.dir, 'node_modules/toolhost');

beforeAll(async () => {
  const desk = JSON.parse(readFileSync(path.join(DESK, 'package.json'), 'utf8'));
  const nest = ['@nestjs/common', '@nestjs/core', '@nestjs/platform-express', 'rxjs'];
  const others = ['@anthropic-ai/sdk', 'class-validator', 'class-transformer', 'zod', 'ai'];
  await app.install(
    await app.pack(),
    ...[...nest, ...others, '@types/node'].map(pinned),
    `@electric-sql/pglite@${desk.dependencies['@electric-sql/pglite']}`,
    `playwright-core@${desk.devDependencies['playwright-core']}`,
  );
  cpSync(path.join(__dirname, 'inspector-app'), app.dir, { recursive: true });
  cpSync(path.join(DESK, 'server'), path.join(app.dir, 'server'), { recursive: true });
  const compilerOptions = { ...COMPILER_OPTIONS, rootDir: '.', outDir: 'build' };
  app.write({ 'tsconfig.json': JSON.stringify({ compilerOptions }) });
  await app.compile();
}, 900_000);
afterAll(() => app.remove());

test.each([
  ['the server refuses what is not its own page', 'server.mjs'],
  ['in Chromium, on a host of 200 tools', 'shop.mjs'],
  ['in Chromium, on the support desk', 'desk.mjs'],
])(
  '%s',
  async (_, file) => {
    const env = { SCREENSHOTS: path.join(ROOT, 'build/screenshots') };
    const args = ['--test-reporter=tap', file];
    const { code, stdout, stderr } = await exec(process.execPath, args, { cwd: app.dir, env });
    expect(stdout + stderr).toMatch(/^# pass [1-9]\d*\n# fail 0$/m);
    expect(code).toBe(0);
  },
  600_000,
);

test("none of the page's libraries is installed, and each one's licence is shipped", () => {
  const { packages } = JSON.parse(readFileSync(path.join(app.dir, 'package-lock.json'), 'utf8'));
  expect(PAGE_LIBRARIES.filter((name) => `node_modules/${name}` in packages)).toEqual([]);

  const shipped = readFileSync(path.join(installed, 'dist/inspector/licences.txt'), 'utf8');
  for (const name of PAGE_LIBRARIES) {
    const folder = path.join(ROOT, 'node_modules', name);
    const file = readdirSync(folder).find((one) => one.startsWith('LICENSE'))!;
    expect(shipped).toContain(`\n${name} `);
    expect(shipped).toContain(readFileSync(path.join(folder, file), 'utf8').trim());
  }
});

test("require('toolhost') loads nothing of the inspector", async () => {
  const loadedBy = async (script: string) => {
    const listing = `process.on('exit', () => fs.writeSync(1, JSON.stringify(Object.keys(require.cache))))`;
    const output = await app.run(process.execPath, ['-e', `${listing}; ${script}`]);
    const files: string[] = JSON.parse(output.trim().split('\n').at(-1)!);
    const code = files.map((file) => readFileSync(file, 'utf8')).join('');
    return ['dist/inspector', 'readAsOperator'].filter((word) => code.includes(word));
  };
  expect(await loadedBy("require('toolhost')")).toEqual([]);
  const command = JSON.stringify(path.join(installed, 'dist/src/cli/main.js'));
  expect(await loadedBy(`process.argv = ['', '', '--help']; require(${command})`)).toHaveLength(2);
});
