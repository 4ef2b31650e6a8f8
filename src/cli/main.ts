#!/usr/bin/env node
import { inspect } from 'node:util';
import { ToolDefinitionError } from '../core';
import { readArguments } from './arguments';
import { call } from './call';
import { check } from './check';
import { HELP } from './help';
import { readContext, readJson } from './json-argument';
import { list } from './list';
import { loadHost } from './load-host';
import { serve } from './serve';
import { Terminal } from './terminal';
import { UsageError } from './usage-error';

async function run(terminal: Terminal): Promise<number> {
  const args = readArguments(process.argv.slice(2));
  if (args === 'help') {
    terminal.print(HELP);
    return 0;
  }
  const { command, modulePath, operands, json, approve } = args;
  if (command === 'check') return check(modulePath, terminal);

  // Parse the arguments first, so that a typo is reported before the app connects to anything.
  const context = args.context === undefined ? undefined : await readContext(args.context);
  if (command === 'mcp') return serve(modulePath, context, terminal);
  if (command === 'list') return list(await loadHost(modulePath), { context, json }, terminal);
  const [name = '', source = '{}'] = operands;
  const input = await readJson(source, 'The input');
  return call(await loadHost(modulePath), { name, input, context, json, approve }, terminal);
}

async function main(): Promise<void> {
  const terminal = new Terminal();
  // If the event loop runs empty, Node would otherwise exit with 0 and print nothing.
  process.once('beforeExit', () => {
    terminal.note('The module is waiting for a promise that will never settle.');
    process.exitCode = 1;
  });
  const code = await run(terminal).catch((error: unknown) => {
    const isExplained = error instanceof UsageError || error instanceof ToolDefinitionError;
    terminal.note(isExplained ? error.message : inspect(error));
    return error instanceof UsageError ? 2 : 1;
  });
  await terminal.flush();
  // The module may hold a pool or a timer, which would keep the process alive.
  process.exit(code);
}

void main();
