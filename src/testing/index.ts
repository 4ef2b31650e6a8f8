export { callTool } from './call-tool';
export { cassette, type CassetteOptions } from './cassette';
export { checkRequest } from './check-request';
export { fakeClaude, type FakeClaude, type ScriptEntry } from './fake-claude';
export { apiError, brokenStream } from './faults';
export { reply, thinking, toolUse } from './reply';
