// What `toolhost eval` needs. It loads this late, since the other commands work without the SDK.
import { randomUUID } from 'node:crypto';
import { accessSync, constants, existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { Anthropic } from '@anthropic-ai/sdk';
import { cassette } from '../cassette/cassette';
import { OFFLINE } from '../fake/offline';

export { CasesError, checkCases } from './check-cases';
export { evaluate, NotStartedError } from './evaluate';
export { describeCall } from './score';

/** A client, and what to do with its recording. */
export interface Connection {
  client: Anthropic;
  /** Makes the recording the cassette if it is whole, and otherwise deletes it. */
  finish(isWhole: boolean): void;
}

/** A client that replays a cassette, and reads no key. */
export function replaying(file: string): Connection {
  return { client: new Anthropic({ ...OFFLINE, fetch: cassette(file) }), finish() {} };
}

/** A client of the API that the environment names. With a `file`, it records, or throws if it cannot. */
export function live(file: string | undefined): Connection {
  if (file === undefined) return { client: new Anthropic(), finish() {} };
  // Now, and not once the requests have been paid for.
  mkdirSync(dirname(file), { recursive: true });
  accessSync(dirname(file), constants.W_OK);
  // Half a recording under the cassette's own name would be replayed from then on.
  const draft = `${file}.${randomUUID()}.tmp`;
  return {
    client: new Anthropic({ fetch: cassette(draft, { fetch }) }),
    finish(isWhole) {
      if (isWhole && existsSync(draft)) renameSync(draft, file);
      else rmSync(draft, { force: true });
    },
  };
}
