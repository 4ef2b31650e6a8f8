import type Anthropic from '@anthropic-ai/sdk';
import { failedCall, isRecord } from '../../core';
import type { AnsweredCall, JsonObject, Call, LoopState, ToolUse } from '../../core';
import type { Reply } from '../ports';
import { callsIn, isTooDeep, replayable } from '../history/replies';
import { dropOpenServerCalls, openServerCalls } from '../history/server-calls';
import { answerForStop } from '../calls/unrun-calls';

const MAX_SETBACKS = 2;

/** The state after a reply. Calls that must not run already have their results. */
export function applyReply(before: LoopState, reply: Reply): LoopState {
  const message = withOwnIds(reply.message, before);
  const reason: string | null = message.stop_reason;
  const count = before.setbacks?.reason === reason ? before.setbacks.count + 1 : 1;
  const isSetback = reason === 'max_tokens' || reason === 'schema_enforcement_failed';
  const mayTryAgain = count <= MAX_SETBACKS;
  const keepsNothing = reason === 'refusal' || reason === 'schema_enforcement_failed';
  const blocks = keepsNothing ? [] : callsIn(message.content);
  const content = keepsNothing ? [] : replayable(message, blocks);

  const state: LoopState = {
    ...before,
    params: releaseToolChoice(before.params),
    container: message.container?.id ?? before.container,
    messages:
      content.length > 0
        ? [...before.messages, { role: 'assistant', content } as Anthropic.MessageParam]
        : before.messages,
    turns: (before.turns ?? 0) + 1,
    serverCalls: openServerCalls(before, content),
    callIds: [...before.callIds, ...blocks.map(({ id }) => id)],
    calls: blocks.map((block) => {
      const sent = reply.message.content[message.content.indexOf(block as never)] as ToolUse;
      const uses = before.callIds.filter((id) => id === block.id).length;
      const stopped = answerForStop(block, reason);
      return openCall(before.id, block, uses, stopped, reply.malformed?.[sent.id]);
    }),
    summarised: before.summarised && { ...before.summarised, isFresh: undefined },
    lastReply: { ...message, content: content as Anthropic.ContentBlock[] },
    setbacks: isSetback && mayTryAgain ? { reason, count } : undefined,
    ended: endingOf(reason, blocks.length > 0, mayTryAgain),
    reason: undefined,
    wasSummaryRefused: undefined,
    refusedAt: undefined,
  };
  if (reason === 'refusal') {
    const settled = dropOpenServerCalls(state);
    return { ...settled, refusedAt: settled.messages.length };
  }
  // A server call in a reply that was cut off may itself be cut off.
  return reason === 'max_tokens' ? dropOpenServerCalls(state) : state;
}

function endingOf(
  reason: string | null,
  hasCalls: boolean,
  mayTryAgain: boolean,
): LoopState['ended'] {
  switch (reason) {
    case 'tool_use':
      return hasCalls ? undefined : 'stopped';
    case 'end_turn':
    case 'stop_sequence':
      return 'done';
    case 'max_tokens':
      return hasCalls && mayTryAgain ? undefined : 'max_tokens';
    case 'pause_turn':
    case 'compaction':
      return undefined;
    case 'refusal':
      return 'refused';
    case 'schema_enforcement_failed':
      return mayTryAgain ? undefined : 'stopped';
    default:
      return 'stopped';
  }
}

function openCall(
  stateId: string,
  block: ToolUse,
  earlierUses: number,
  stopped: AnsweredCall | undefined,
  parseError: string | undefined,
): Call {
  // The API lets an id come again in a later turn. That call must get neither the first one's
  // result nor its decision.
  const alias = earlierUses > 0 ? `${block.id}:${earlierUses + 1}` : undefined;
  const key = `${stateId}:${alias ?? block.id}`;
  if (isTooDeep(block.input)) {
    const { result } =
      stopped ??
      failedCall(block, 'invalid', 'The input is nested far deeper than the limit of 64 levels.');
    return { stage: 'answered', block: { ...block, input: {} }, key, alias, result };
  }
  const unparsed =
    typeof parseError === 'string'
      ? failedCall(
          block,
          'invalid',
          `The input is not valid JSON, so the call did not run: ${parseError}`,
        )
      : undefined;
  const result = (stopped ?? unparsed)?.result;
  return result
    ? { stage: 'answered', block, key, alias, result }
    : { stage: 'new', block, key, alias };
}

// While a call is open, a result with its id could not be told from one for a new call.
function withOwnIds(
  message: Anthropic.Message,
  { background, callIds, archivedCalls = 0 }: LoopState,
): Anthropic.Message {
  if (!background) return message;
  const open = new Set(background.flat().map(({ block }) => block.id));
  const content = message.content.map((block) =>
    block.type === 'tool_use' && open.has(block.id)
      ? { ...block, id: `${block.id}_${archivedCalls + callIds.length}` }
      : block,
  );
  return { ...message, content };
}

// Held any longer, a forced choice would never let Claude answer.
function releaseToolChoice(params: JsonObject): JsonObject {
  const choice = params.tool_choice;
  if (!isRecord(choice) || (choice.type !== 'any' && choice.type !== 'tool')) return params;
  const { name: _, ...rest } = choice;
  return { ...params, tool_choice: { ...rest, type: 'auto' } };
}
