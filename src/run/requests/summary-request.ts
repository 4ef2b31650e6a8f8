import type Anthropic from '@anthropic-ai/sdk';
import { blocksOf, head, isRecord, isThinking, userMessage } from '../../core';
import type { Block, JsonObject, LoopState } from '../../core';
import type { ActiveRun } from '../active-run';
import { currentMessages } from '../history/sent/current';
import { unseenFrom } from '../history/media';
import { textOf } from '../history/plain-text';
import { callsIn } from '../history/replies';
import type { Ports, Request } from '../ports';
import { failureOf } from '../recovery/failure';
import { withCacheMarks } from './cache-marks';
import { overflowOf } from './overflow';
import { requestOf } from './request';

const MIN_SUMMARY_TOKENS = 8192;
// About the most that the SDK asks for without a stream.
const ROOMY_SUMMARY_TOKENS = 21_000;
const MAX_SHRINKS = 5;
/** The parameters that belong to the chat's prompt, which a history in plain text is sent without. */
const PROMPT_PARAMS = [
  'system',
  'tools',
  'tool_choice',
  'mcp_servers',
  'container',
  'context_management',
  'cache_control',
];

const INSTRUCTIONS =
  "Keep the user's goals and preferences, what was decided and done, the names, ids and figures that may be needed again, and what is still to do.";
const ASK_FOR_SUMMARY =
  'Write a summary of the conversation so far. It will replace the conversation, and you will go on from it alone. Call no tool, and reply with the summary only.';
const SHORTER = 'Your last summary was cut off, so write a shorter one, of at most 1,500 words.';

/** Claude replied, but not with a whole summary. */
class NoSummary extends Error {
  constructor(readonly stopReason: string | null) {
    super(`Claude gave no whole summary (stop reason: ${stopReason}).`);
  }
}

/** Whether a summary failed because Claude refused to write it. */
export function isRefusal(error: unknown): boolean {
  return error instanceof NoSummary && error.stopReason === 'refusal';
}

/** Whether a summary failed for a cause that may pass, such as an outage, and not for what it was given. */
export function isPassing(error: unknown): boolean {
  return !(error instanceof NoSummary) && !overflowOf(error) && !mayBeHistory(error);
}

/** Claude's summary of the history that it has seen. `isNeeded` adds a try in plain text after a 400. */
export async function summaryOf(
  run: ActiveRun,
  state: LoopState,
  isNeeded: boolean,
): Promise<string> {
  const request = (prompt: string): Request => summaryRequest(state, prompt);
  try {
    // The same tools and `tool_choice` as the chat, so that the history is read from the cache.
    const reply = await send(run, request, run.ports.cache);
    if (reply.stop_reason !== 'tool_use') return summaryIn(reply);
    const choice = { tool_choice: { type: 'none' } };
    return summaryIn(await send(run, (prompt) => ({ ...request(prompt), ...choice })));
  } catch (error) {
    if (!overflowOf(error) && !(isNeeded && mayBeHistory(error))) throw error;
  }
  return plainSummary(run, state);
}

/** The same from the history as plain text, with no files, ids or thinking, and as much of it as fits. */
export async function plainSummary(run: ActiveRun, state: LoopState): Promise<string> {
  const all = Object.entries(summaryRequest(state, ''));
  const params = Object.fromEntries(all.filter(([name]) => !PROMPT_PARAMS.includes(name)));
  let text = transcriptOf(currentMessages(state));
  const request = (prompt: string): Request => ({
    ...params,
    messages: [userMessage(`<conversation>\n${text}\n</conversation>\n\n${prompt}`)],
  });
  for (let shrinks = 0; ; shrinks++) {
    try {
      return summaryIn(await send(run, request));
    } catch (error) {
      const overflow = overflowOf(error);
      if (!overflow || shrinks === MAX_SHRINKS) throw error;
      text = withoutMiddle(text, text.length * (overflow.share ?? 0.6) * 0.8);
    }
  }
}

function mayBeHistory(error: unknown): boolean {
  const failure = failureOf(error);
  return failure?.status === 400 && !failure.isElsewhere;
}

/** Asks for a summary, and once more, with more room and for less, if it is cut off. */
async function send(
  run: ActiveRun,
  requestWith: (prompt: string) => Request,
  marks?: Ports['cache'],
): Promise<Anthropic.Message> {
  const { compact: option } = run.ports;
  const instructions = (isRecord(option) ? option.instructions : undefined) ?? INSTRUCTIONS;
  const prompt = `${ASK_FOR_SUMMARY} ${instructions}`;
  const { message } = await run.send(withCacheMarks(requestWith(prompt), marks), 'summary');
  if (message.stop_reason !== 'max_tokens' || run.ports.mayRecover?.() === false) return message;
  const shorter = requestWith(`${prompt} ${SHORTER}`);
  const room = { max_tokens: Math.max(shorter.max_tokens as number, ROOMY_SUMMARY_TOKENS) };
  return (await run.send(withCacheMarks({ ...shorter, ...room }, marks), 'summary')).message;
}

/** The history that Claude has seen. What it has not seen is carried over whole instead. */
function summaryRequest(state: LoopState, prompt: string): Request {
  const { messages, stop_sequences: _, output_config: config, ...params } = requestOf(state);
  const seen = messages.slice(0, unseenFrom(messages));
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
  throw new NoSummary(reason);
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
