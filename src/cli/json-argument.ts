import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { clip, messageOf } from '../core';
import { UsageError } from './usage-error';

/** Reads an argument that is JSON, `@file`, or `-` for standard input. `label` names it in errors. */
export async function readJson(argument: string, label: string): Promise<unknown> {
  if (argument !== '-' && !argument.startsWith('@')) {
    const advice = `It arrived as: ${clip(argument)}\nQuote it, as in '{"id": "A-1"}', or put it in a file and pass @file.`;
    return parse(argument, label, advice);
  }
  const where = `${label} (${argument === '-' ? 'standard input' : argument.slice(1)})`;
  const text = decode(await readBytes(argument, where), where);
  if (text.trim() === '') throw new UsageError(`${where} is not valid JSON: it is empty.`);
  return parseTyped(text, where);
}

/** Parses JSON that a person wrote. `where` names it in errors. */
export function parseTyped(text: string, where: string): unknown {
  const advice =
    'Write one JSON value: double quotes, and no comments, trailing commas, NaN or code fence.';
  return parse(text, where, advice);
}

/** Reads `--context`. */
export async function readContext(argument: string): Promise<unknown> {
  return checkedContext(await readJson(argument, '--context'), '--context');
}

/** Nothing validates a context later, so a rounded id would silently name another user. */
export function checkedContext(context: unknown, label: string): unknown {
  JSON.stringify(context, (key, value: unknown) => {
    if (typeof value !== 'number' || Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value;
    const what = key ? `the number in "${key}"` : 'the number';
    throw new UsageError(`${label}: ${what} is too large to be read exactly. Put it in quotes.`);
  });
  return context;
}

async function readBytes(argument: string, where: string): Promise<Buffer> {
  try {
    return await (argument === '-' ? buffer(process.stdin) : readFile(argument.slice(1)));
  } catch (error) {
    throw new UsageError(`${where} cannot be read: ${messageOf(error)}`);
  }
}

function decode(bytes: Buffer, where: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new UsageError(`${where} is not UTF-8 text. Save it as UTF-8.`);
  }
}

function parse(text: string, where: string, advice: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    const reason = withLineNumber(messageOf(error), text);
    throw new UsageError(`${where} is not valid JSON: ${reason}\n${advice}`);
  }
}

/** Node 20 gives only a character offset, which is hard to find in a file. */
function withLineNumber(reason: string, text: string): string {
  return reason.replace(
    /at position (\d+)$/,
    (match, offset: string) =>
      `${match} (line ${text.slice(0, Number(offset)).split('\n').length})`,
  );
}
