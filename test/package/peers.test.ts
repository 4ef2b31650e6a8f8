import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { App, COMPILER_OPTIONS } from '../support/app';
import { exec, ROOT } from '../support/processes';

const INSTALL_TIMEOUT_MS = 900_000;
const { devDependencies } = JSON.parse(readFileSync(path.join(ROOT, 'package.json'), 'utf8'));
const NEST = ['@nestjs/common', '@nestjs/core', '@nestjs/platform-express'];

const at = (version: string, names: string[]) =>
  Object.fromEntries(names.map((name) => [name, version]));

const OLDEST = {
  ...at('10.0.0', NEST),
  '@anthropic-ai/sdk': '1.0.0',
  '@types/node': '20.3.1',
  'class-transformer': '0.5.1',
  'class-validator': '0.14.0',
  'reflect-metadata': '0.1.13',
  rxjs: '7.8.1',
  typescript: '5.1.3',
};
const NEWEST = {
  ...at('latest', Object.keys(OLDEST)),
  '@types/node': devDependencies['@types/node'],
};

/** An app whose package.json lists these dependencies and the packed library. */
async function appWith(dependencies: Record<string, string>) {
  const app = new App();
  const toolhost = `file:${await app.pack()}`;
  app.write({ 'package.json': JSON.stringify({ dependencies: { ...dependencies, toolhost } }) });
  return app;
}

describe.each([
  // What `nest new` wrote for Nest 10. Its module resolution does not read `exports`.
  ['oldest', OLDEST, { module: 'commonjs', target: 'es2021' }],
  ['newest', NEWEST, {}],
])('an app on the %s peers', (_, dependencies, options) => {
  const compilerOptions = { ...COMPILER_OPTIONS, ...options, rootDir: '.', outDir: 'out' };
  let app: App;
  const tsc = (...args: string[]) =>
    exec(path.join(app.dir, 'node_modules/.bin/tsc'), args, { cwd: app.dir });

  beforeAll(async () => {
    app = await appWith(dependencies);
    await app.install();
    app.write({
      'main.ts': readFileSync(path.join(__dirname, 'peers-app/main.ts'), 'utf8'),
      'tsconfig.json': JSON.stringify({ compilerOptions, files: ['main.ts'] }),
    });
  }, INSTALL_TIMEOUT_MS);
  afterAll(() => app.remove());

  test('has one copy of each peer, and of reflect-metadata', () => {
    const nested = path.join(app.dir, 'node_modules/toolhost');
    const copies = readdirSync(nested, { recursive: true, encoding: 'utf8' }).filter((file) =>
      Object.keys(dependencies).some((name) => file.endsWith(`node_modules/${name}`)),
    );
    expect(copies).toEqual([]);
  });

  test("compiles with its own TypeScript, and runs a provider's tool and a route's", async () => {
    expect(await tsc()).toEqual({ code: 0, stdout: '', stderr: '' });
    const tooMany = expect.stringMatching(
      /^Error: HTTP 400: .*quantity must not be greater than 9/,
    );
    const forbidden = expect.stringMatching(/^Error: HTTP 403/);
    const agent = ['{"total":3}', '{"id":7,"quantity":2}', tooMany];
    expect(JSON.parse(await app.run(process.execPath, ['out/main.js']))).toEqual({
      texts: ['Done.', 'Done.'],
      agent,
      guest: ['{"total":3}', forbidden, forbidden],
      runner: agent,
    });
  }, 180_000);

  test('can emit declarations for whatever toolhost hands it', async () => {
    app.write({
      'declarations.ts': readFileSync(path.join(__dirname, 'peers-app/declarations.ts'), 'utf8'),
      'declarations.json': JSON.stringify({
        compilerOptions: { ...compilerOptions, declaration: true },
        files: ['declarations.ts'],
      }),
    });
    expect(await tsc('-p', 'declarations.json')).toEqual({ code: 0, stdout: '', stderr: '' });
  }, 180_000);

  // skipLibCheck hides a type that does not exist, and makes it `any`. The peers' own files need it.
  test("finds no error in toolhost's declarations", async () => {
    const entries = ['', '/nestjs', '/testing', '/otel', '/postgres', '/mcp/client'];
    app.write({
      'entries.ts': [
        ...entries.map((entry, index) => `export * as entry${index} from 'toolhost${entry}';`),
        'export const reachedTypeChecking: number = "";',
      ].join('\n'),
      'entries.json': JSON.stringify({
        compilerOptions: { ...compilerOptions, skipLibCheck: false, noEmit: true },
        files: ['entries.ts'],
      }),
    });
    const errors = (await tsc('-p', 'entries.json')).stdout.split('\n');
    expect(errors.filter((line) => /^(entries|node_modules\/toolhost)/.test(line))).toEqual([
      expect.stringMatching(/^entries.ts.*'string' is not assignable to type 'number'/),
    ]);
  }, 180_000);
});

describe('an app whose optional peers are too old', () => {
  const temporal = ['activity', 'client', 'common', 'workflow'].map(
    (name) => `@temporalio/${name}`,
  );
  let app: App;
  const node = (script: string) => exec(process.execPath, ['-e', script], { cwd: app.dir });

  beforeAll(async () => {
    app = await appWith({
      ...at('9.4.3', ['@nestjs/common', '@nestjs/core']),
      ...at('1.9.0', temporal),
      '@modelcontextprotocol/server': '2.0.0',
      '@opentelemetry/api': '0.21.0',
      pg: '7.18.2',
      'reflect-metadata': '0.1.13',
    });
    await app.install();
  }, INSTALL_TIMEOUT_MS);
  afterAll(() => app.remove());

  test('installs, and can use the rest', async () => {
    const script = `console.log(new (require('toolhost').ToolHost)([]).tools())`;
    expect(await node(script)).toEqual({ code: 0, stdout: '[]\n', stderr: '' });
  });

  test.each([
    ['nestjs', '@nestjs/common 10.0 or later, and 9.4.3'],
    ['temporal', '@temporalio/activity 1.28 or later, and 1.9.0'],
    ['mcp', '@modelcontextprotocol/server 2.6 or later, and 2.0.0'],
    ['otel', '@opentelemetry/api 1.0 or later, and 0.21.0'],
  ])('is told what toolhost/%s needs', async (entry, needs) => {
    const { stderr } = await node(`require('toolhost/${entry}')`);
    expect(stderr).toContain(`Error: toolhost/${entry} needs ${needs} is installed.`);
  });
});
