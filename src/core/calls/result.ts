import type Anthropic from '@anthropic-ai/sdk';

/** The parts of a `tool_use` block that a host reads. */
export interface ToolUse {
  type?: 'tool_use';
  id: string;
  name: string;
  input: unknown;
  caller?: { type: string; tool_id?: string };
  toolset_name?: string | null;
}

/** A `tool_result` block, with `content` and `is_error` always set. */
export interface ToolResult extends Anthropic.ToolResultBlockParam {
  content: NonNullable<Anthropic.ToolResultBlockParam['content']>;
  is_error: boolean;
}

/** How a call ended. `unknown` means that a crash hid whether it took effect. */
export type CallOutcome =
  'ok' | 'error' | 'invalid' | 'unknown_tool' | 'timeout' | 'aborted' | 'rejected' | 'unknown';

/** An unambiguous mistake in Claude's input that was fixed, such as `"5"` for `5`. */
export interface Repair {
  /** Where, by wire names: `items[0].quantity`. Empty for the whole input. */
  path: string;
  kind:
    | 'parsed_json'
    | 'wrapped_in_array'
    | 'parsed_number'
    | 'parsed_boolean'
    | 'number_as_text'
    | 'matched_enum'
    | 'normalised_date'
    | 'renamed_key'
    | 'dropped_empty'
    | 'unwrapped';
}

/** A call that has its result. */
export interface AnsweredCall {
  status: 'answered';
  result: ToolResult;
  outcome: CallOutcome;
  repairs: Repair[];
  /** It is sequential and has timed out, and its method has not stopped. */
  isStillRunning?: true;
}

/** The result block that answers `block`. */
export function toolResult(
  block: ToolUse,
  content: ToolResult['content'],
  isError: boolean,
): ToolResult {
  const result: ToolResult = {
    type: 'tool_result',
    tool_use_id: block.id,
    content,
    is_error: isError,
  };
  if (block.toolset_name) result.toolset_name = block.toolset_name;
  return result;
}

/** What every error result opens with. */
export const ERROR_PREFIX = 'Error: ';

/** What the error of a declined call opens with, after {@link ERROR_PREFIX}. */
export const NOT_APPROVED = 'The call was not approved, and did not run.';

/** Answers `block` with an error that Claude can read. */
export function failedCall(
  block: ToolUse,
  outcome: Exclude<CallOutcome, 'ok'>,
  message: string,
  repairs: Repair[] = [],
): AnsweredCall {
  const result = toolResult(block, ERROR_PREFIX + message.toWellFormed(), true);
  return { status: 'answered', result, outcome, repairs };
}

// Ledgers hold this text, where it means that the call may still be claimed. Do not reword it.
const ABORTED_BEFORE_START = 'The call was aborted before it began, and did not run.';

/** Answers a call that an abort reached before it began. */
export function abortedBeforeStart(block: ToolUse): AnsweredCall {
  return failedCall(block, 'aborted', ABORTED_BEFORE_START);
}

/** Whether an answer is that of {@link abortedBeforeStart}. */
export function neverBegan({ result, outcome }: Omit<AnsweredCall, 'status' | 'repairs'>): boolean {
  return outcome === 'aborted' && result.content === ERROR_PREFIX + ABORTED_BEFORE_START;
}

/** Answers a call that would have overlapped a sequential one. */
export function wouldOverlap(block: ToolUse, earlierName: string): AnsweredCall {
  const cause = `an earlier call of ${earlierName} timed out and is still running`;
  return failedCall(block, 'error', `The call did not run, because ${cause}. Try again later.`);
}

/** Answers a call that a crash caught midway. */
export function unknownOutcome(block: ToolUse): AnsweredCall {
  const advice = 'It may have taken effect, so check before you try it again.';
  return failedCall(block, 'unknown', `The call was interrupted: outcome unknown. ${advice}`);
}

/** Whether a result says only that its call may have taken effect, as after a timeout, an abort or a crash. */
export function mayTakeEffect({ content, is_error: isError }: ToolResult): boolean {
  return isError && typeof content === 'string' && content.includes('It may have taken effect');
}

/** Whether code in Claude's container made the call, rather than Claude itself. */
export function isProgrammatic(block: ToolUse): boolean {
  return block.caller?.type.startsWith('code_execution') === true;
}
