// Compares each entry point's public API with its report in api/. With --write, rewrites the reports.
const path = require('node:path');
const { Extractor, ExtractorConfig } = require('@microsoft/api-extractor');
const manifest = require('../../package.json');

const localBuild = process.argv.includes('--write');
const entryPoints = Object.entries(manifest.exports).filter(([, { types }]) => types);

for (const [name, { types }] of entryPoints) {
  const config = ExtractorConfig.prepare({
    packageJsonFullPath: path.resolve('package.json'),
    configObject: {
      projectFolder: path.resolve(),
      mainEntryPointFilePath: types,
      newlineKind: 'lf',
      compiler: {
        overrideTsconfig: {
          compilerOptions: {
            module: 'nodenext',
            target: 'es2023',
            types: ['node'],
            skipLibCheck: true,
          },
          files: [types],
        },
      },
      apiReport: {
        enabled: true,
        reportFileName: path.posix.join('toolhost', name).replaceAll('/', '-'),
        reportFolder: 'api',
        reportTempFolder: 'build/api',
        // Users depend on the shapes of types that are reachable, though not exported.
        includeForgottenExports: true,
      },
      messages: { extractorMessageReporting: { default: { logLevel: 'none' } } },
    },
  });
  if (!Extractor.invoke(config, { localBuild }).succeeded) {
    console.error(`The API of "${name}" has changed. If that is meant, run: npm run api`);
    process.exitCode = 1;
  }
}
