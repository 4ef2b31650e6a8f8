// Bundles the page of `toolhost inspect` with its libraries, so that users install none of them.
const { readdirSync, readFileSync, writeFileSync } = require('node:fs');
const path = require('node:path');
const { build } = require('esbuild');

const SOURCE = './src/cli/inspect/page';
const OUTPUT = 'dist/inspector';

/** A bundled package's name, version and licence. Throws if it has no licence to ship. */
function licenceOf(folder) {
  const read = (file) => readFileSync(path.join(folder, file), 'utf8').trim();
  const { name, version } = JSON.parse(read('package.json'));
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  if (files.length === 0) throw new Error(`${name} is in the inspector, but has no licence file.`);
  return [`${name} ${version}`, ...files.map(read)].join('\n\n');
}

module.exports = async function buildInspector() {
  const { metafile } = await build({
    entryPoints: [
      { in: `${SOURCE}/main.tsx`, out: 'page' },
      { in: `${SOURCE}/index.html`, out: 'index' },
    ],
    outdir: OUTPUT,
    bundle: true,
    minify: true,
    metafile: true,
    target: 'es2022',
    loader: { '.html': 'copy' },
    legalComments: 'none',
    banner: { js: '/* The licences of the libraries in this file are in licences.txt. */' },
    // The form would render a schema's own words as Markdown and HTML.
    alias: { 'markdown-to-jsx/react': `${SOURCE}/calls/plain-text.tsx` },
    // Only the form library's own tests use it, and their helper is dropped from the bundle.
    external: ['@rjsf/validator-ajv8'],
  });
  const folders = Object.keys(metafile.inputs).flatMap(
    (file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? [],
  );
  const licences = [...new Set(folders)].sort().map(licenceOf);
  const heading = 'The page of toolhost inspect includes these libraries.';
  const text = [heading, ...licences].join(`\n\n${'-'.repeat(80)}\n\n`);
  writeFileSync(path.join(OUTPUT, 'licences.txt'), `${text}\n`);
};
