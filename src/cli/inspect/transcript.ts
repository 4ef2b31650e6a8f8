import type Anthropic from '@anthropic-ai/sdk';
import { blocksOf, clip, count, head, idOf, isRecord } from '../../core';
import type { Approval, JsonObject } from '../../core';
import { isAutomatic } from '../../internal';
import type { AuditedMessage, AuditedPage } from '../../internal';
import { UsageError } from '../usage-error';
import type { MessageItem, OutcomeItem, Part, Tokens, TranscriptView } from './protocol';

/** How much of one message is sent. A message can be 30 MB, which no page could lay out. */
interface Limits {
  parts: number;
  partChars: number;
  chars: number;
}

const IN_A_PAGE: Limits = { parts: 30, partChars: 4000, chars: 20_000 };
const ALONE: Limits = { parts: 1000, partChars: 1_000_000, chars: 1_000_000 };
const SUMMARY: Limits = { parts: 1, partChars: 100_000, chars: 100_000 };
const MAX_NOTE_CHARS = 2000;

const LEFT_OUT = { all: 'Left out of requests', part: 'Partly left out of requests' };

/** A page of a transcript, as the inspector shows it. `isEnd` adds how the conversation stands now. */
export function transcriptOf(page: AuditedPage, isEnd: boolean): TranscriptView {
  const { principal, busy, summary, earlier } = page;
  const items: TranscriptView['items'] = [];
  if (summary) items.push(itemOf('summary', blocksOf(summary), page, SUMMARY));
  for (const one of page.messages)
    items.push(...outcomeItems(one.previousOutcome), messageItem(one, page, IN_A_PAGE));
  if (isEnd) {
    const results = page.open.flatMap((call) => (call.stage === 'answered' ? call.result : []));
    const note = 'Not sent to Claude yet';
    if (results.length > 0) items.push({ ...itemOf('tools', results, page, IN_A_PAGE), note });
    items.push(...outcomeItems(page.outcome));
  }
  return { principal, busy, tokens: tokensOf(page.usage), items, earlier };
}

/** The last message of a page, with as much of it as a browser can show. */
export function wholeMessageOf(page: AuditedPage): MessageItem {
  const last = page.messages.at(-1);
  if (!last) throw new UsageError('The conversation has changed. Refresh it.');
  return messageItem(last, page, ALONE);
}

function messageItem(one: AuditedMessage, page: AuditedPage, limits: Limits): MessageItem {
  const { message, place, reply, isQueued, leftOut } = one;
  return {
    ...itemOf(authorOf(message), blocksOf(message), page, limits, reply?.callIds),
    place,
    reply: reply && {
      tokens: tokensOf(reply.usage),
      model: reply.model,
      stopReason: reply.stop_reason,
    },
    note: isQueued ? 'Not sent to Claude yet' : leftOut && LEFT_OUT[leftOut],
  };
}

function authorOf(message: AuditedMessage['message']): MessageItem['author'] {
  if (message.role !== 'user' || message.id !== undefined) return message.role;
  if (blocksOf(message).some(({ type }) => type === 'tool_result')) return 'tools';
  return isAutomatic(message) ? 'toolhost' : 'user';
}

function itemOf(
  author: MessageItem['author'],
  blocks: readonly object[],
  page: AuditedPage,
  limits: Limits,
  callIds?: ReadonlyMap<string, string>,
): MessageItem {
  let room = limits.chars;
  const parts = blocks.slice(0, limits.parts).map((block): Part => {
    const part = partOf(block as JsonObject, page, callIds);
    const text = head(part.text, Math.min(room, limits.partChars));
    room -= text.length;
    return { ...part, text, cutChars: part.text.length - text.length };
  });
  return { type: 'message', author, parts, cutParts: blocks.length - parts.length };
}

function partOf(
  block: JsonObject,
  page: AuditedPage,
  callIds: ReadonlyMap<string, string> | undefined,
): Omit<Part, 'cutChars'> {
  const { type } = block;
  if (type === 'text') return { kind: 'text', text: textOf(block) };
  if (type === 'thinking') return { kind: 'thinking', text: String(block.thinking) };
  if (type === 'image' || type === 'document') return { kind: 'file', text: textOf(block) };
  if (type === 'tool_use' || type === 'server_tool_use' || type === 'mcp_tool_use') {
    const callId = String(block.id);
    const id = callIds?.get(callId) ?? callId;
    const { stage, decision = page.decisions.get(id) } =
      page.open.find((call) => idOf(call) === id) ?? {};
    const isOpen = stage === 'awaiting_approval' || stage === 'running' || stage === 'deferred';
    return {
      kind: 'call',
      name: clip(String(block.name)),
      callId: clip(callId),
      text: JSON.stringify(block.input) ?? '',
      status: isOpen ? stage : stage === 'started' ? 'running' : undefined,
      decision: decision && decisionOf(decision),
    };
  }
  if (type !== 'tool_result')
    return { kind: 'other', name: clip(String(type)), text: textOf(block) };
  const callId = String(block.tool_use_id);
  const { content = '' } = block;
  return {
    kind: 'result',
    name: clip(page.toolNames.get(callId) ?? ''),
    callId: clip(callId),
    text: Array.isArray(content) ? content.map(textOf).join('\n') : String(content),
    status: block.is_error ? 'error' : block.status === 'running' ? 'running' : undefined,
  };
}

/** A block as text. A file is only named, and its bytes stay in the store. */
function textOf(block: JsonObject): string {
  const { type, source } = block;
  if (type === 'text') return String(block.text);
  if (isRecord(source) && source.type === 'url') return `[${String(type)}, ${String(source.url)}]`;
  if (!isRecord(source) || (source.type !== 'base64' && source.type !== 'stored'))
    return JSON.stringify(block);
  const chars = Number(source.chars ?? String(source.data).length);
  const size = count(Math.ceil((chars * 3) / 4 / 1000), 'kilobyte');
  return `[${[block.title, source.media_type, size].filter(Boolean).join(', ')}]`;
}

function decisionOf({ approved, by, reason, input }: Approval): Part['decision'] {
  return { approved, by: short(by), reason: short(reason), input: short(JSON.stringify(input)) };
}

function outcomeItems(outcome: AuditedPage['outcome']): OutcomeItem[] {
  const { status, reason, error, recoveries = [] } = outcome ?? {};
  if (!status && !reason && !error && recoveries.length === 0) return [];
  const told = recoveries.map((one) => ({
    description: one.description,
    reason: short(one.reason),
  }));
  return [{ type: 'outcome', status, reason, error: short(error), recoveries: told }];
}

function short(text: string | undefined): string | undefined {
  return text && clip(text, MAX_NOTE_CHARS);
}

function tokensOf(usage: Anthropic.Usage | undefined): Tokens {
  return {
    input: usage?.input_tokens ?? 0,
    output: usage?.output_tokens ?? 0,
    cacheRead: usage?.cache_read_input_tokens ?? 0,
    cacheWrite: usage?.cache_creation_input_tokens ?? 0,
  };
}
