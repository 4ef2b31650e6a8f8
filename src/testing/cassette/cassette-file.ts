import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { isRecord, parseJson } from '../../core';
import type { JsonObject } from '../../core';

const VERSION = 1;

/** One request and its answer, whose body is JSON, an event stream or, from a proxy, other text. */
export type Exchange = { request: JsonObject; status: number } & (
  { response: unknown } | { sse: string } | { text: string }
);

/** The exchanges in a cassette. Throws if the file is damaged or too new. */
export function readCassette(path: string): Exchange[] {
  const damaged = (reason: string): Error =>
    new Error(`The cassette ${path} is damaged: ${reason}. Delete it and record it again.`);
  const file = parseJson(readFileSync(path, 'utf8'));
  if (!isRecord(file)) throw damaged('it is not a JSON object');
  if (typeof file.version === 'number' && file.version > VERSION) {
    throw new Error(
      `The cassette ${path} has format version ${file.version}, and this toolhost reads version ${VERSION}. Upgrade toolhost.`,
    );
  }
  if (file.version !== VERSION) throw damaged('it has no known version');
  if (!Array.isArray(file.exchanges)) throw damaged('it has no list of exchanges');
  return file.exchanges.map((exchange: unknown, index) => {
    if (isExchange(exchange)) return exchange;
    throw damaged(`exchanges.${index} is not a request with a status and a body`);
  });
}

/** Replaces a cassette in one step, so that a crash leaves the old file or the new one. */
export function writeCassette(path: string, exchanges: readonly Exchange[]): void {
  mkdirSync(dirname(path), { recursive: true });
  const draft = `${path}.${randomUUID()}.tmp`;
  try {
    writeFileSync(draft, `${JSON.stringify({ version: VERSION, exchanges }, null, 2)}\n`);
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}

function isExchange(value: unknown): value is Exchange {
  if (!isRecord(value) || !isRecord(value.request)) return false;
  const { status, sse, text } = value;
  if (typeof status !== 'number' || status < 200 || status > 599) return false;
  return 'response' in value || typeof (sse ?? text) === 'string';
}
