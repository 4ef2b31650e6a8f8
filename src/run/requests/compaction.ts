import type Anthropic from '@anthropic-ai/sdk';
import {
  blocksOf,
  describeRequestError,
  head,
  isRecord,
  isThinking,
  tokensIn,
  userMessage,
} from '../../core';
import type { Block, JsonObject, LoopState } from '../../core';
import type { ActiveRun } from '../active-run';
import { unseenFrom } from '../history/media';
import { textOf } from '../history/plain-text';
import { callsIn } from '../history/replies';
import { dropOpenServerCalls } from '../history/server-calls';
import { isMostlyCarried, withReplaced, withSummary } from '../history/summary';
import type { Ports, Request } from '../ports';
import { withCacheMarks } from './cache-marks';
import { overflowOf } from './overflow';
import { requestOf } from './request';

const DEFAULT_AT_TOKENS = 150_000;
const MIN_SUMMARY_TOKENS = 8192;
const MAX_SHRINKS = 5;

const INSTRUCTIONS =
  "Keep the user's goals and preferences, what was decided and done, the names, ids and figures that may be needed again, and what is still to do.";
const ASK_FOR_SUMMARY =
  'Write a summary of the conversation so far. It will replace the conversation, and you will go on from it alone. Call no tool, and reply with the summary only.';

/** Whether the last reply's usage says that the history should be summarised before the next request. */
export function isCompactionDue({ ports: { compact: option }, state }: ActiveRun): boolean {
  // The API is in the middle of a turn while a server call is open.
  if (!option || state.summarised?.isFresh || state.serverCalls) return false;
  const atTokens = (option === true ? undefined : option.atTokens) ?? DEFAULT_AT_TOKENS;
  return tokensIn(state.lastReply?.usage) > atTokens && !isMostlyCarried(state);
}

/** Replaces the history with a summary. Gives false, and keeps the history, if Claude gives none. */
export async function compact(run: ActiveRun): Promise<boolean> {
  const { ports } = run;
  // The run keeps its open server calls until there is a summary: it may have to go on from them.
  const settled = dropOpenServerCalls(run.state);
  if (unseenFrom(settled.messages) === 0) return false;
  // What the summary replaces must be stored first, or a transcript would lack it.
  await run.save();
  ports.emit?.({ type: 'compaction', phase: 'started' });
  let outcome: { phase: 'done' | 'failed'; reason?: string } = { phase: 'done' };
  try {
    const summary = await summarise(run, settled);
    const whole = dropOpenServerCalls(run.state);
    run.state = withSummary(ports.keepsReplaced ? withReplaced(whole) : whole, summary);
  } catch (error) {
    outcome = { phase: 'failed', reason: describeRequestError(error) };
  }
  ports.emit?.({ type: 'compaction', ...outcome });
  run.throwIfAborted();
  await run.save();
  return outcome.phase === 'done';
}

async function summarise(run: ActiveRun, state: LoopState): Promise<string> {
  const { compact: option, cache } = run.ports;
  const instructions = (isRecord(option) ? option.instructions : undefined) ?? INSTRUCTIONS;
  const prompt = `${ASK_FOR_SUMMARY} ${instructions}`;
  const request = summaryRequest(state, prompt);
  const send = async (body: Request, marks?: Ports['cache']): Promise<Anthropic.Message> =>
    (await run.send(withCacheMarks(body, marks), 'summary')).message;
  try {
    // The same tools and `tool_choice` as the chat, so that the history is read from the cache.
    const reply = await send(request, cache);
    if (reply.stop_reason !== 'tool_use') return summaryIn(reply);
    return summaryIn(await send({ ...request, tool_choice: { type: 'none' } }));
  } catch (error) {
    if (!overflowOf(error)) throw error;
  }

  // The history itself does not fit, so Claude gets as much of it as does, as plain text.
  let text = transcriptOf(state.messages);
  for (let shrinks = 0; ; shrinks++) {
    const { model, max_tokens: maxTokens, stream, betas } = request;
    const messages = [userMessage(`<conversation>\n${text}\n</conversation>\n\n${prompt}`)];
    try {
      return summaryIn(await send({ model, max_tokens: maxTokens, stream, betas, messages }));
    } catch (error) {
      const overflow = overflowOf(error);
      if (!overflow || shrinks === MAX_SHRINKS) throw error;
      text = withoutMiddle(text, text.length * (overflow.share ?? 0.6) * 0.8);
    }
  }
}

/** The history that Claude has seen. What it has not seen is carried over whole instead. */
function summaryRequest(state: LoopState, prompt: string): Request {
  const { messages, stop_sequences: _, output_config: config, ...params } = requestOf(state);
  const seen = messages.slice(0, unseenFrom(state.messages));
  const stubs = callsIn(blocksOf(seen.at(-1) as Anthropic.MessageParam)).map(
    ({ id, toolset_name: toolset }) => ({
      type: 'tool_result',
      tool_use_id: id,
      content: 'You will get this result after the summary.',
      toolset_name: toolset ?? undefined,
    }),
  );
  const { format: __, ...outputConfig } = (config ?? {}) as JsonObject;
  const choice = (params.tool_choice as JsonObject | undefined)?.type;
  return {
    ...params,
    ...(config ? { output_config: outputConfig } : {}),
    ...(choice === 'any' || choice === 'tool' ? { tool_choice: { type: 'auto' } } : {}),
    max_tokens: Math.max(params.max_tokens as number, MIN_SUMMARY_TOKENS),
    messages: [...seen, userMessage([...stubs, { type: 'text', text: prompt }])],
  };
}

// A summary that was cut off or refused would lose what it does not say.
function summaryIn({ stop_reason: reason, content }: Anthropic.Message): string {
  const text = content.map((block) => (block.type === 'text' ? block.text : '')).join('');
  if (reason === 'end_turn' && text.trim()) return text.trim();
  throw new Error(`Claude gave no whole summary (stop reason: ${reason}).`);
}

function transcriptOf(messages: readonly Anthropic.MessageParam[]): string {
  const isSaid = (block: Block): boolean => !isThinking(block);
  return messages
    .slice(0, unseenFrom(messages))
    .map((message) => `${message.role}: ${blocksOf(message).filter(isSaid).map(textOf).join('\n')}`)
    .join('\n\n');
}

// The start holds the task and any earlier summary, and the end what is going on now.
function withoutMiddle(text: string, length: number): string {
  const start = Math.floor(length / 4);
  return `${head(text, start)}\n[The middle is left out.]\n${text.slice(-3 * start - 1)}`;
}
