export { callTool } from './call-tool';
export { cassette, type CassetteOptions } from './cassette/cassette';
export { checkRequest } from './check-request';
export {
  fakeClaude,
  type FakeClaude,
  type FakeClaudeOptions,
  type Script,
  type ScriptEntry,
} from './fake/fake-claude';
export { apiError, brokenStream } from './fake/faults';
export { reply, thinking, toolUse } from './fake/reply';
export { storeContract, type StoreCheck } from './store-contract';
