export { callTool } from './call-tool';
export { cassette } from './cassette/cassette';
export { checkRequest } from './check-request';
export { evaluate } from './evaluate/evaluate';
export type {
  EvalAttempt,
  EvalCall,
  EvalCase,
  EvalFailure,
  EvalOptions,
  EvalReport,
  ExpectedCall,
} from './evaluate/types';
export { fakeClaude, type FakeClaude, type ScriptEntry } from './fake/fake-claude';
export { apiError, brokenStream } from './fake/faults';
export type { Fault } from './fake/lasting-faults';
export { reply, thinking, toolUse } from './fake/reply';
export { storeContract, type StoreCheck } from './store-contract';
