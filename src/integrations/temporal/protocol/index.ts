// What clients, workers and the workflow agree on. It must load inside a workflow.
export { contextProblem } from './context';
export { unwrapResult } from './late-results';
export type { ErrorFacts, LateResult } from './late-results';
export { checkConversationOptions } from './options';
export type { ConversationInput, ConversationOptions } from './options';
export { abbreviate, isDigest, PAGE_CHARS, pageOf, parseLines } from './pages';
export type { Cursor, Mark, Page } from './pages';
export {
  checkParams,
  checkSendable,
  MAX_PAYLOAD_BYTES,
  oversize,
  payloadBytes,
  truncateDepth,
} from './payload';
export { checkShape, continuationOf, updateOf } from './resume-update';
export type { ResumeUpdate } from './resume-update';
export {
  CONTINUE_SIGNAL,
  DROPPED_SOURCE,
  QUERY,
  REPEATED,
  REQUEST_ATTEMPTS,
  REQUEST_FAILED,
  RESUME_UPDATE,
  START_OPTIONS,
  TRY_AGAIN,
  USED_ID,
  usedIdMessage,
  VERSION,
  WORKFLOW,
} from './wire';
export type {
  Activities,
  AskInput,
  CallInput,
  CallResponse,
  ConversationStatus,
  Memory,
  Opening,
  Origin,
  Owner,
  RequestFailure,
  RunMark,
  Safeguard,
  Shown,
  StatusAnswer,
  Stretch,
  ToolList,
  ToolPlan,
  Turn,
} from './wire';
