import { parseArgs } from 'node:util';
import { messageOf } from '../core';
import { UsageError } from './usage-error';

const OPTIONS = {
  context: { type: 'string' },
  json: { type: 'boolean' },
  approve: { type: 'boolean' },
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
  mcp: { usage: '<module>', minOperands: 0, maxOperands: 0, options: ['context'] },
};

/** A parsed command line. */
interface Arguments {
  command: keyof typeof COMMANDS;
  modulePath: string;
  /** What follows the module. */
  operands: string[];
  context: string | undefined;
  json: boolean;
  approve: boolean;
}

/** Reads the command line. Throws a `UsageError` if it is invalid. */
export function readArguments(argv: string[]): Arguments | 'help' {
  const { values, positionals } = parse(argv);
  const [name, modulePath, ...operands] = positionals;
  if (values.help || name === 'help') return 'help';
  if (name === undefined || !Object.hasOwn(COMMANDS, name)) {
    const what = name === undefined ? 'Name a command' : `There is no command "${name}"`;
    throw usageError(`${what}: use list, check, call or mcp.`);
  }

  const command = name as Arguments['command'];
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
  const { context, json = false, approve = false } = values;
  if (context === '-') throw usageError('--context takes JSON or @file, not standard input.');
  return { command, modulePath, operands, context, json, approve };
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
