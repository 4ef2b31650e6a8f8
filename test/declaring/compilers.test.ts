import path from 'node:path';
import { buildSync } from 'esbuild';
import { exec, ROOT, succeed } from '../support/processes';

const SOURCES = path.join(__dirname, 'compiled');
const LEGACY = ['--experimentalDecorators', '--emitDecoratorMetadata'];

async function tsc(file: string, flags: string[]) {
  const common = [
    '--ignoreConfig',
    '--strict',
    '--skipLibCheck',
    '--module',
    'node20',
    '--target',
    'es2022',
    '--types',
    'node',
  ];
  const args = [...common, '--rootDir', SOURCES, ...flags, path.join(SOURCES, file)];
  const { stdout } = await exec(path.join(ROOT, 'node_modules/.bin/tsc'), args);
  expect(stdout).toBe('');
}

test('the compiler accepts right uses and refuses wrong ones', () =>
  tsc('legacy.ts', [...LEGACY, '--noEmit']));

test.each([
  ['tsc', 'legacy'],
  ['tsc', 'standard'],
  ['esbuild', 'legacy'],
  ['esbuild', 'standard'],
])('%s with %s decorators', async (compiler, mode) => {
  const outdir = path.join(ROOT, 'build', 'compilers', `${compiler}-${mode}`);
  if (compiler === 'tsc') {
    await tsc('either.ts', [...(mode === 'legacy' ? LEGACY : []), '--outDir', outdir]);
  } else {
    const tsconfigRaw = { compilerOptions: { experimentalDecorators: mode === 'legacy' } };
    buildSync({
      entryPoints: [path.join(SOURCES, 'either.ts')],
      outdir,
      format: 'cjs',
      target: 'node20',
      tsconfigRaw,
    });
  }
  const reflectsTypes = compiler === 'tsc' && mode === 'legacy';
  expect(JSON.parse(await succeed(process.execPath, [path.join(outdir, 'either.js')]))).toEqual({
    results: [
      'count true',
      expect.stringContaining('lines[0].quantity: must not be less than 1'),
      'pong',
      '3',
    ],
    parentTools: 1,
    untyped: reflectsTypes
      ? { text: { type: 'string' } }
      : expect.stringMatching(
          /^ToolDefinitionError[^]*Untyped.text: its type is not known.*esbuild.*type: String/,
        ),
  });
});
