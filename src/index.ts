export { Ctx, Param, Tool, ToolParam } from '../decorators';
export type { ClaudeClient } from './claude';
export type {
  Approval,
  BilledRequest,
  CallOutcome,
  CallRecord,
  Decision,
  FinishedCall,
  Repair,
  RunningCall,
  RunParams,
  RunReason,
  RunStatus,
  ToolCall,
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
  Warning,
  WarningCode,
} from './core';
export {
  assistantMessage,
  ResumeError,
  RunError,
  ToolDefinitionError,
  ToolError,
  userMessage,
} from './core';
export { memoryLedger } from './call';
export { configured, perContext, prefixed } from './tools';
export type { ToolAnnotations, ToolInfo } from './tools';
export type { CallOptions, ResumeOptions, RunnableTool, RunOptions } from './host';
export { ToolHost } from './host';
export { Content } from './output';
export { backfillListings, Conversations, memoryStore } from './conversations';
export type {
  ConversationRecord,
  ConversationsOptions,
  ConversationStore,
  Entry,
  Lease,
  ListedConversation,
  Listing,
  PendingApproval,
  StoredConversation,
  WatchEvent,
} from './conversations';
