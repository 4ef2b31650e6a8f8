#!/usr/bin/env node
import { inspect as describe } from 'node:util';
import { ToolDefinitionError } from '../core';
import { readArguments } from './arguments';
import { call } from './call';
import { check } from './check';
import { evaluateCases } from './eval/eval';
import { HELP } from './help';
import { inspect } from './inspect';
import { list } from './list';
import { serve } from './serve';
import { Terminal } from './terminal';
import { UsageError } from './usage-error';

async function run(terminal: Terminal): Promise<number> {
  // The arguments come first, so that a typo is reported before the app connects to anything.
  const args = await readArguments(process.argv.slice(2));
  if (args !== 'help')
    return { list, check, call, inspect, eval: evaluateCases, mcp: serve }[args.command](
      args,
      terminal,
    );
  terminal.print(HELP);
  return 0;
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
    terminal.note(isExplained ? error.message : describe(error));
    return error instanceof UsageError ? 2 : 1;
  });
  await terminal.flush();
  // The module may hold a pool or a timer, which would keep the process alive.
  process.exit(code);
}

void main();
