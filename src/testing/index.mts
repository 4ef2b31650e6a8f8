// The SDK has one build for `import` and one for `require`, each with its own classes. An ES module
// needs a client of its own build, to pass as an `Anthropic` and to throw the errors that it catches.
import { Anthropic } from '@anthropic-ai/sdk';
import { fakeClaude as scripted } from './index.js';
import type { FakeClaude as Scripted } from './index.js';
import type { FakeClaudeOptions, Script } from './fake/fake-claude.js';
import { OFFLINE } from './fake/offline.js';

export {
  apiError,
  brokenStream,
  callTool,
  cassette,
  checkRequest,
  evaluate,
  reply,
  storeContract,
  thinking,
  toolUse,
} from './index.js';
export type {
  EvalAttempt,
  EvalCall,
  EvalCase,
  EvalFailure,
  EvalOptions,
  EvalReport,
  ExpectedCall,
  Fault,
  ScriptEntry,
  StoreCheck,
} from './index.js';

/** A scripted Claude. */
export interface FakeClaude extends Omit<Scripted, 'client'> {
  /** A real SDK client over `fetch`. */
  readonly client: Anthropic;
}

/**
 * Creates a real SDK client that gets its answers from a script, with no network. A request that
 * the API would reject gets a 400 that says why, and does not use up an entry.
 *
 * @example
 * ```ts
 * const claude = fakeClaude([reply(toolUse('add', { a: 1, b: 2 })), reply('It is 3.')]);
 * const result = await host.run(claude.client, { model, max_tokens: 1024, messages });
 * ```
 */
export function fakeClaude(script: Script, options?: FakeClaudeOptions): FakeClaude {
  const { fetch, requests, fail } = scripted(script, options);
  return { client: new Anthropic({ ...OFFLINE, fetch }), fetch, requests, fail };
}
