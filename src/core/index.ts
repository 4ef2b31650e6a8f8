export { inTime, readDecision, readDecisions, TOO_LATE } from './calls/approval';
export type { Approval, Decision, PendingCall } from './calls/approval';
export {
  andThen,
  backoffMs,
  ignoreRejection,
  isThenable,
  MAX_TIMER_MS,
  onAbort,
  unlessAborted,
} from './async';
export type { Awaitable } from './async';
export { editNote, withEditNote, withNote, withoutEditNote } from './calls/edit-note';
export { isIdOf, keptIdOf, MAX_WHOLE_CHARS, previewedId, previewOpening } from './calls/preview';
export { idOf, isUnderWay, transition, waitingSince } from './calls/life-cycle';
export type { Call, CallEvent, Review } from './calls/life-cycle';
export type { CallHooks, CallReport, CallRequest, DeferredCall, ToolTraits } from './calls/request';
export {
  abortedBeforeStart,
  ERROR_PREFIX,
  failedCall,
  isProgrammatic,
  mayTakeEffect,
  neverBegan,
  NOT_APPROVED,
  toolResult,
  unknownOutcome,
  wouldOverlap,
} from './calls/result';
export type { AnsweredCall, CallOutcome, Repair, ToolResult, ToolUse } from './calls/result';
export { checkOptions, EXPECT, wholeNumber } from './check-options';
export type { Expectation, Expectations } from './check-options';
export type { ToolContext } from './calls/context';
export {
  isResumeErrorCode,
  isToolError,
  ResumeError,
  RunError,
  ToolDefinitionError,
  ToolError,
} from './errors';
export {
  imageBlockSize,
  inspectImage,
  MAX_IMAGE_BASE64_CHARS,
  MAX_IMAGE_PIXELS,
  MAX_IMAGES,
  maxPixelsAmong,
} from './image';
export type {
  BilledRequest,
  FinishedCall,
  HostOptions,
  Middleware,
  NotInferred,
  ToolCall,
} from './host-options';
export type { ImageMediaType } from './image';
export {
  canonicalJson,
  copyJson,
  isObject,
  isPlain,
  isRecord,
  isSameJson,
  isSameJsonText,
  parseJson,
  setOwn,
  wellFormedCopy,
  withoutUndefined,
} from './json';
export type { JsonObject } from './json';
export type {
  ClaimRow,
  Ledger,
  LedgerClaim,
  LedgerResult,
  LedgerRow,
  ResultRow,
} from './calls/ledger';
export {
  assistantMessage,
  blocksOf,
  isBlankText,
  isThinking,
  NO_REPLY,
  userMessage,
  withoutRefused,
} from './runs/messages';
export type { AnyBlock, Block, MessageInput } from './runs/messages';
export type {
  Class,
  EnumValue,
  FieldOptions,
  FieldOverrides,
  ParamOptions,
  StandardSchema,
  ToolOptions,
} from './options';
export { applyPatch, diff } from './patch';
export type { Patch } from './patch';
export { describeProblem, messagesOf, Problems } from './problems';
export type { Finding } from './problems';
export type { LeftOut, OmittedBlock, OmittedTurns, RecoveryEvent } from './runs/omissions';
export type { RunEvent } from './runs/events';
export type { CallRecord, RunningCall, RunParams, RunReason, RunResult } from './runs/result';
export { addToTotal, addUsage, noUsage, tokensIn } from './runs/usage';
export { STATE_VERSION } from './runs/state';
export type { CallHolder, LoopState, RunState, RunStatus } from './runs/state';
export { asEscapes, clip, count, head, looseName, messageOf, quote } from './text';
export { warn } from './warnings';
export type { Warning, WarningCode } from './warnings';
export { WITHHELD } from './withheld';
export {
  describeError,
  describeRequestError,
  hasHiddenMessage,
  isApiError,
  MASKED,
} from './thrown/describe';
export { isError } from './thrown/http-exception';
export { nameOf } from './thrown/unexpected';
