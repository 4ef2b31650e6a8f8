import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { isRecord } from '../core';
import type { ToolHost } from '../index';
import { isToolHost } from '../internal';
import { UsageError } from './usage-error';

const COMPILE = 'Compile with tsc, and pass the .js file that it writes.';

/** The host that a CommonJS or ES module exports by default, or that its default function returns. */
export async function loadHost(modulePath: string): Promise<ToolHost> {
  const namespace = (await import(pathToFileURL(locate(modulePath)).href)) as { default?: unknown };
  // In CommonJS output from tsc, `export default` is at `default.default`.
  const outer = namespace.default;
  const exported = isRecord(outer) && outer.__esModule ? outer.default : outer;
  const isFactory = typeof exported === 'function' && !isClass(exported);
  const host: unknown = isFactory ? await exported() : exported;
  if (isToolHost(host)) return host as ToolHost;
  throw new UsageError(
    isFactory
      ? `The function that ${modulePath} exports did not return a ToolHost. End it with: return new ToolHost([...])`
      : `The default export of ${modulePath} is not a ToolHost. Add: export default new ToolHost([...])`,
  );
}

function locate(modulePath: string): string {
  if (/\.[cm]?tsx?$/.test(modulePath)) {
    throw new UsageError(
      `${modulePath} is TypeScript, whose decorators Node cannot run. ${COMPILE}`,
    );
  }
  const file = resolve(path.resolve(modulePath));
  if (!['.js', '.cjs', '.mjs', ''].includes(path.extname(file))) {
    throw new UsageError(`${file} is not a JavaScript module. ${COMPILE}`);
  }
  return file;
}

function resolve(absolute: string): string {
  try {
    return require.resolve(absolute);
  } catch {
    throw new UsageError(`There is no module at ${absolute}. ${COMPILE}`);
  }
}

function isClass(value: object): boolean {
  return Object.getOwnPropertyDescriptor(value, 'prototype')?.writable === false;
}
