import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { isRecord, messageOf } from '../../core';
import type { Conversations, ToolHost } from '../../index';
import { hostOfChat, isConversations, isToolHost } from '../../internal';
import type { LoadedModule } from './loaded-module';
import { isNestApp, startNestApp } from './nest-app';
import type { Terminal } from '../terminal';
import { UsageError } from '../usage-error';

const COMPILE = 'Compile with tsc, and pass the .js file that it writes.';
const KINDS = 'a ToolHost, a Conversations or a Nest app';
const CLOSE_TIMEOUT_MS = 5000;

/** Loads what a CommonJS or ES module exports by default, or what its default function returns. */
export async function loadModule(modulePath: string): Promise<LoadedModule> {
  const namespace = (await import(pathToFileURL(locate(modulePath)).href)) as { default?: unknown };
  // In CommonJS output from tsc, `export default` is at `default.default`.
  const outer = namespace.default;
  const exported = isRecord(outer) && outer.__esModule ? outer.default : outer;
  const isFactory = typeof exported === 'function' && !isClass(exported);
  const value: unknown = await (isFactory ? exported() : exported);
  if (isToolHost(value)) return { host: value as ToolHost, chat: undefined, close: async () => {} };
  if (isConversations(value)) {
    const chat = value as Conversations;
    return { host: hostOfChat(chat) as ToolHost, chat, close: () => chat.close() };
  }
  if (isNestApp(value)) return startNestApp(value, modulePath);
  throw new UsageError(
    isFactory
      ? `The function that ${modulePath} exports did not return ${KINDS}. End it with: return new ToolHost([...]), or return app`
      : `The default export of ${modulePath} is not ${KINDS}. Add: export default new ToolHost([...]), or export default () => NestFactory.create(AppModule)`,
  );
}

/** Does a command's work on a module, and then closes it. A failure to close changes no exit code. */
export async function withModule<T>(
  modulePath: string,
  terminal: Terminal,
  work: (loaded: LoadedModule) => T | Promise<T>,
): Promise<T> {
  const loaded = await loadModule(modulePath);
  try {
    return await work(loaded);
  } finally {
    const failure = await Promise.race([
      loaded.close().then(() => undefined, messageOf),
      setTimeout(CLOSE_TIMEOUT_MS, `it took more than ${CLOSE_TIMEOUT_MS / 1000} seconds`),
    ]);
    if (failure !== undefined) terminal.note(`${modulePath} did not close: ${failure}`);
  }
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
