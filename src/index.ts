export { Ctx, Param, Tool, ToolParam } from '../decorators';
export type { ClaudeClient } from './claude';
export type {
  Approval,
  Decision,
  HostOptions,
  Ledger,
  LedgerClaim,
  LedgerResult,
  Middleware,
  ParamOptions,
  PendingCall,
  RunEvent,
  RunResult,
  RunState,
  ToolContext,
  ToolOptions,
  ToolResult,
} from './core';
export { assistantMessage, RunError, ToolDefinitionError, ToolError, userMessage } from './core';
export { memoryLedger } from './call';
export { configured, prefixed } from './tools';
export type { ConfiguredOptions, ToolInfo } from './tools';
export type { CallOptions, ResumeOptions, RunOptions } from './host';
export { ToolHost } from './host';
export { Content } from './output';
