import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { ROOT } from '../../support/processes';
import { Child } from './children';

function filesIn(folder: string) {
  return readdirSync(path.join(ROOT, folder), { recursive: true, encoding: 'utf8' })
    .filter((name) => /(?<!\.d)\.[jt]s$/.test(name))
    .map((name) => path.join(folder, name));
}

/** The folder of the built programs. Test files share it, until something that went into it changes. */
export async function buildPrograms() {
  const sources = ['package-lock.json', ...filesIn('dist'), ...filesIn('test/services/programs')];
  const hash = createHash('sha256');
  for (const file of sources) hash.update(readFileSync(path.join(ROOT, file)));
  // Inside the package, so that the programs find it by its name.
  const folder = path.join(ROOT, 'build/temporal', hash.digest('hex').slice(0, 16));
  if (!existsSync(path.join(folder, 'workflows.js'))) {
    const bundler = Child.program('bundle', { folder });
    await bundler.message().finally(() => bundler.stop());
  }
  return folder;
}

/** Starts one of the built programs. */
export function startProgram(folder: string, name: 'worker' | 'replay', settings: object) {
  const all = { bundle: path.join(folder, 'workflows.js'), ...settings };
  return new Child(process.execPath, [path.join(folder, `${name}.js`), JSON.stringify(all)], {
    stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
  });
}
