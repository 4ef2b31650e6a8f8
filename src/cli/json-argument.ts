import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { clip, messageOf } from '../core';
import { UsageError } from './usage-error';

/** The value of an argument that is JSON, `@file`, or `-` for standard input. `label` names it in errors. */
export async function readJson(argument: string, label: string): Promise<unknown> {
  if (argument !== '-' && !argument.startsWith('@')) {
    const advice = `It arrived as: ${clip(argument)}\nQuote it, as in '{"id": "A-1"}', or put it in a file and pass @file.`;
    return parse(argument, label, advice);
  }
  const where = `${label} (${argument === '-' ? 'standard input' : argument.slice(1)})`;
  const advice = 'Write one JSON value, with double quotes, no comments and no trailing commas.';
  return parse(decode(await readBytes(argument, where), where), where, advice);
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
    throw new UsageError(`${where} is not valid JSON: ${messageOf(error)}\n${advice}`);
  }
}
