import { parseArgs } from 'node:util';
import { messageOf } from '../core';
import { readEvalArguments } from './eval/arguments';
import type { EvalArguments } from './eval/arguments';
import { readContext, readJson } from './json-argument';
import { UsageError } from './usage-error';

const OPTIONS = {
  context: { type: 'string' },
  json: { type: 'boolean' },
  approve: { type: 'boolean' },
  port: { type: 'string' },
  model: { type: 'string' },
  params: { type: 'string' },
  repeat: { type: 'string' },
  cassette: { type: 'string' },
  help: { type: 'boolean', short: 'h' },
} as const;

const COMMANDS = {
  list: { usage: '<module>', minOperands: 0, maxOperands: 0, options: ['context', 'json'] },
  check: { usage: '<module>', minOperands: 0, maxOperands: 0, options: [] as string[] },
  call: {
    usage: '<module> <tool> [json | @file | -]',
    minOperands: 1,
    maxOperands: 2,
    options: ['context', 'json', 'approve'],
  },
  inspect: { usage: '<module>', minOperands: 0, maxOperands: 0, options: ['context', 'port'] },
  eval: {
    usage: '<module> <cases>',
    minOperands: 1,
    maxOperands: 1,
    options: ['context', 'json', 'model', 'params', 'repeat', 'cassette'],
  },
  mcp: { usage: '<module>', minOperands: 0, maxOperands: 0, options: ['context'] },
};

/** A command line, with the JSON that it holds or names. */
export interface Arguments {
  command: keyof typeof COMMANDS;
  modulePath: string;
  /** The tool of `call`, and its input. */
  name: string;
  input: unknown;
  context: unknown;
  json: boolean;
  approve: boolean;
  /** 0 for any free one. */
  port: number;
  /** Set for `eval`. */
  evaluation?: EvalArguments;
}

/** Reads the command line. Throws a `UsageError` if it is invalid. */
export async function readArguments(argv: string[]): Promise<Arguments | 'help'> {
  const { values, positionals } = parse(argv);
  const [word, modulePath, ...operands] = positionals;
  if (values.help || word === 'help') return 'help';
  if (word === undefined || !Object.hasOwn(COMMANDS, word)) {
    const what = word === undefined ? 'Name a command' : `There is no command "${word}"`;
    throw usageError(`${what}: use list, check, call, inspect, eval or mcp.`);
  }

  const command = word as Arguments['command'];
  const { usage, minOperands, maxOperands, options } = COMMANDS[command];
  if (modulePath === undefined || operands.length < minOperands || operands.length > maxOperands) {
    const isSplit = command === 'call' && operands.length > maxOperands;
    const hint = isSplit
      ? '\nPut the JSON in quotes, so that the shell keeps it in one piece.'
      : '';
    throw usageError(`Usage: toolhost ${command} ${usage}${hint}`);
  }
  const stray = Object.keys(values).find((option) => !options.includes(option));
  if (stray) throw usageError(`${command} does not take --${stray}.`);
  if (values.context === '-')
    throw usageError('--context takes JSON or @file, not standard input.');
  const { port = '0' } = values;
  if (!/^\d+$/.test(port) || Number(port) > 65_535)
    throw usageError('--port takes a number from 0 to 65535.');

  const context = values.context === undefined ? undefined : await readContext(values.context);
  const [name = '', source = '{}'] = operands;
  const input = await readJson(source, 'The input');
  const { json = false, approve = false } = values;
  const evaluation = command === 'eval' ? await readEvalArguments(name, values) : undefined;
  return {
    command,
    modulePath,
    name,
    input,
    context,
    json,
    approve,
    port: Number(port),
    evaluation,
  };
}

type Parsed = ReturnType<typeof parseArgs<{ options: typeof OPTIONS; allowPositionals: true }>>;

function parse(args: string[]): Parsed {
  try {
    return parseArgs({ args, options: OPTIONS, allowPositionals: true });
  } catch (error) {
    // Drop Node's advice about operands that start with a dash, since no command takes one.
    throw usageError(messageOf(error).replace(/ To specify a positional .*/s, ''));
  }
}

function usageError(message: string): UsageError {
  return new UsageError(`${message}\nSee toolhost --help.`);
}
