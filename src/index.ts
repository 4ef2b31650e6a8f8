export { Ctx, Param, Tool, ToolParam } from '../decorators';
export type { ClaudeClient, RequestOptions } from './claude';
export type {
  Approval,
  CallOutcome,
  CallRecord,
  Decision,
  FieldOptions,
  FieldOverride,
  FieldOverrides,
  FinishedCall,
  MessageInput,
  Repair,
  ResumeErrorCode,
  RunningCall,
  RunParams,
  RunReason,
  RunStatus,
  ToolCall,
  ToolUse,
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
export type { ConfiguredOptions, ToolAnnotations, ToolInfo, ToolSource } from './tools';
export type { CallOptions, LongRunOptions, ResumeOptions, RunnableTool, RunOptions } from './host';
export { ToolHost } from './host';
export { Content } from './output';
export { Conversations, memoryStore } from './conversations';
export type {
  StoredConversation,
  ConversationParams,
  ConversationRecord,
  ConversationsOptions,
  ConversationStore,
  Lease,
  PendingApproval,
  PendingOptions,
  SendOptions,
  TurnOptions,
} from './conversations';
