export { readDecision, readDecisions } from './approval';
export type { Approval, Decision, PendingCall } from './approval';
export { isThenable, onAbort, unlessAborted } from './async';
export type { Awaitable } from './async';
export {
  abortedBeforeStart,
  ERROR_PREFIX,
  failedCall,
  isProgrammatic,
  toolResult,
  unknownOutcome,
} from './call';
export type {
  AnsweredCall,
  CallOutcome,
  CallReport,
  CallRequest,
  Clearance,
  Repair,
  ToolResult,
  ToolTraits,
  ToolUse,
} from './call';
export { assertOptions, checkOptions, EXPECT, wholeNumber } from './check-options';
export type { Expectation, Expectations } from './check-options';
export type { ToolContext } from './context';
export {
  isRefusalCode,
  isToolError,
  refusal,
  RunError,
  ToolDefinitionError,
  ToolError,
} from './errors';
export type { Caller, HostOptions, Middleware, ToolCall } from './host-options';
export {
  imageBlockSize,
  inspectImage,
  MAX_IMAGE_BASE64_CHARS,
  MAX_IMAGE_PIXELS,
  MAX_IMAGES,
  maxPixelsAmong,
} from './image';
export type { ImageMediaType } from './image';
export {
  canonicalJson,
  copyJson,
  isRecord,
  parseJson,
  setOwn,
  wellFormedCopy,
  withoutUndefined,
} from './json';
export type { JsonObject } from './json';
export type { Ledger, LedgerClaim, LedgerResult } from './ledger';
export { assistantMessage, isBlankText, userMessage } from './messages';
export type { AnyBlock, Block, MessageInput } from './messages';
export type {
  Class,
  EnumValue,
  FieldOptions,
  ParamOptions,
  StandardSchema,
  ToolOptions,
} from './options';
export { Problems } from './problems';
export type { CallRecord, RunEvent, RunParams, RunResult } from './run';
export type { OpenCall, RunState, RunStatus, StoredState } from './state';
export { asEscapes, clip, count, head, looseName, messageOf, quote } from './text';
