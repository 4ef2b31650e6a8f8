import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import path from 'node:path';
import { ROOT, succeed } from '../../support/processes';

/**
 * Compiles this folder for the length of a test file, and gives a function that runs one of its
 * programs on the built package. They need a process of their own, because Nest and Swagger are
 * ESM-only, and because what is hidden depends on every class that a process has loaded.
 */
export function usePrograms() {
  let out: string;
  beforeAll(async () => {
    // Inside the package, so that `toolhost` resolves to its own `dist`.
    mkdirSync(path.join(ROOT, 'build'), { recursive: true });
    out = mkdtempSync(path.join(ROOT, 'build/safe-defaults-'));
    const tsc = path.join(ROOT, 'node_modules/.bin/tsc');
    await succeed(tsc, ['-p', __dirname, '--noCheck', '--outDir', out]);
  }, 180_000);
  afterAll(() => rmSync(out, { recursive: true, force: true }));

  return async <Report>(name: string, settings: object): Promise<Report> => {
    const main = path.join(out, 'libraries/safe-defaults', name, 'main.js');
    const env = { NODE_PATH: path.join(__dirname, '../node_modules') };
    const args = ['--no-warnings', main, JSON.stringify(settings)];
    return JSON.parse(await succeed(process.execPath, args, { env }));
  };
}
