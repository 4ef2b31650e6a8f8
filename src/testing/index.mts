// The SDK has one build for `import` and one for `require`, each with its own classes. An ES module
// needs a client of its own build, to pass as an `Anthropic` and to throw the errors that it catches.
import { Anthropic } from '@anthropic-ai/sdk';
import { fakeClaude as scripted } from './index.js';
import type { FakeClaude as Scripted, ScriptEntry } from './index.js';
import { OFFLINE } from './fake/offline.js';

export {
  apiError,
  brokenStream,
  callTool,
  cassette,
  checkRequest,
  reply,
  thinking,
  toolUse,
} from './index.js';
export type { CassetteOptions, ScriptEntry } from './index.js';

/** A scripted Claude. */
export interface FakeClaude extends Omit<Scripted, 'client'> {
  /** A real SDK client over `fetch`. */
  readonly client: Anthropic;
}

/** A real SDK client that gets its answers from a script, one entry for each request, with no network. */
export function fakeClaude(script: readonly ScriptEntry[]): FakeClaude {
  const { fetch, requests } = scripted(script);
  return { client: new Anthropic({ ...OFFLINE, fetch }), fetch, requests };
}
