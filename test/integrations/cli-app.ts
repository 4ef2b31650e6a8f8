import { App, pinned } from '../support/app';

/** An app outside the checkout, with the packed package, its required peers and nothing optional. */
export async function installApp(app: App) {
  const required = ['@anthropic-ai/sdk', 'class-validator', 'class-transformer', '@types/node'];
  await app.install(await app.pack(), ...required.map(pinned));
  const compilerOptions = {
    target: 'es2023',
    module: 'node20',
    types: ['node'],
    rootDir: 'src',
    outDir: 'dist',
    strict: true,
    skipLibCheck: false,
    experimentalDecorators: true,
    emitDecoratorMetadata: true,
  };
  app.write({ 'tsconfig.json': JSON.stringify({ compilerOptions, include: ['src'] }) });
}
