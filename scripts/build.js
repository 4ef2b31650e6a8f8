// tsc checks the source and writes the declarations. The code is bundled, since Node takes longer to
// find and open a hundred small files than to compile them.
const { spawnSync } = require('node:child_process');
const { rmSync } = require('node:fs');
const path = require('node:path');
const { build } = require('rolldown');
const buildInspector = require('./build-inspector');
const { bin, exports: entryPoints } = require('../package.json');

/** Each built file, by its name in `dist`, with the source that it is made from. */
function inputs(files) {
  const pairs = files.map((file) => /^\.\/dist\/(.+)\.(m?)js$/.exec(file));
  return Object.fromEntries(pairs.map(([, name, m]) => [name, `./${name}.${m}ts`]));
}

const isPackage = (id) => !id.startsWith('.') && !path.isAbsolute(id);
const entries = Object.values(entryPoints);

// Starts from nothing, so that the output of a deleted source file is never packed.
rmSync('dist', { recursive: true, force: true });
const { status } = spawnSync('tsc --emitDeclarationOnly', { shell: true, stdio: 'inherit' });
if (status !== 0) process.exit(status ?? 1);

void buildInspector();
void build([
  {
    // Entry points share chunks, so that each class and registry exists once.
    input: inputs([...entries.flatMap((entry) => entry.default ?? []), ...Object.values(bin)]),
    platform: 'node',
    external: isPackage,
    // An entry point's 'use client' is kept, which a test checks.
    checks: { moduleLevelDirective: false },
    output: { format: 'cjs', strict: true, esModule: true, chunkFileNames: 'chunks/[name].js' },
  },
  {
    // An ES module entry point only wraps the CommonJS one beside it.
    input: inputs(entries.flatMap((entry) => entry.import?.default ?? [])),
    platform: 'node',
    makeAbsoluteExternalsRelative: false,
    external: (id) => isPackage(id) || id === './index.js',
    output: { format: 'esm', entryFileNames: '[name].mjs' },
  },
]);
