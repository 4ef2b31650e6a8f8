import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { ROOT, succeed } from './processes';

const manifest = JSON.parse(readFileSync(path.join(ROOT, 'package.json'), 'utf8'));

/** The compiler options of a typical app with legacy decorators. */
export const COMPILER_OPTIONS = {
  module: 'nodenext',
  target: 'es2023',
  strict: true,
  experimentalDecorators: true,
  emitDecoratorMetadata: true,
  skipLibCheck: true,
  types: ['node'],
};

/** A dev dependency at the version that this project is tested with, for `npm install`. */
export function pinned(name: string) {
  return `${name}@${manifest.devDependencies[name]}`;
}

/** A user's project, in a folder outside the checkout. */
export class App {
  readonly dir = mkdtempSync(path.join(tmpdir(), 'toolhost-app-'));

  constructor() {
    this.write({ 'package.json': '{ "name": "app", "private": true }' });
  }

  write(files: Record<string, string>) {
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(path.dirname(path.join(this.dir, name)), { recursive: true });
      writeFileSync(path.join(this.dir, name), text);
    }
  }

  /** Packs the checkout as it is built now, and gives the tarball's path. */
  async pack() {
    const output = await succeed('npm', [
      'pack',
      '--ignore-scripts',
      '--silent',
      '--pack-destination',
      this.dir,
    ]);
    return path.join(this.dir, output.trim().split('\n').at(-1)!);
  }

  install(...packages: string[]) {
    return this.run('npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', ...packages]);
  }

  /** Compiles with the checkout's compiler and the app's own `tsconfig.json`. */
  compile(...args: string[]) {
    return this.run(path.join(ROOT, 'node_modules/.bin/tsc'), args);
  }

  run(command: string, args: string[]) {
    return succeed(command, args, { cwd: this.dir });
  }

  remove() {
    rmSync(this.dir, { recursive: true, force: true });
  }
}
