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
  list: { usage: '<module>', least: 0, most: 0, options: ['context', 'json'] },
  check: { usage: '<module>', least: 0, most: 0, options: [] as string[] },
  call: {
    usage: '<module> <tool> [json | @file | -]',
    least: 1,
    most: 2,
    options: ['context', 'json', 'approve'],
  },
  mcp: { usage: '<module>', least: 0, most: 0, options: ['context'] },
};

/** A command line that makes sense. */
export interface Arguments {
  command: keyof typeof COMMANDS;
  modulePath: string;
  /** What follows the module. */
  operands: string[];
  context: string | undefined;
  json: boolean;
  approve: boolean;
}

/** Reads the command line. Throws a `UsageError` if it makes no sense. */
export function readArguments(argv: string[]): Arguments | 'help' {
  const { values, positionals } = parse(argv);
  const [name, modulePath, ...operands] = positionals;
  if (values.help || name === 'help') return 'help';
  if (name === undefined || !Object.hasOwn(COMMANDS, name)) {
    const what = name === undefined ? 'Name a command' : `There is no command "${name}"`;
    throw mistake(`${what}: use list, check, call or mcp.`);
  }

  const command = name as Arguments['command'];
  const { usage, least, most, options } = COMMANDS[command];
  if (modulePath === undefined || operands.length < least || operands.length > most) {
    const isSplit = command === 'call' && operands.length > most;
    const hint = isSplit
      ? '\nPut the JSON in quotes, so that the shell keeps it in one piece.'
      : '';
    throw mistake(`Usage: toolhost ${command} ${usage}${hint}`);
  }
  const stray = Object.keys(values).find((option) => !options.includes(option));
  if (stray) throw mistake(`${command} does not take --${stray}.`);
  const { context, json = false, approve = false } = values;
  if (context === '-') throw mistake('--context takes JSON or @file, not standard input.');
  return { command, modulePath, operands, context, json, approve };
}

type Parsed = ReturnType<typeof parseArgs<{ options: typeof OPTIONS; allowPositionals: true }>>;

function parse(args: string[]): Parsed {
  try {
    return parseArgs({ args, options: OPTIONS, allowPositionals: true });
  } catch (error) {
    // Node's advice on an unknown option is for operands that start with a dash, and none here does.
    throw mistake(messageOf(error).replace(/ To specify a positional .*/s, ''));
  }
}

function mistake(message: string): UsageError {
  return new UsageError(`${message}\nSee toolhost --help.`);
}
