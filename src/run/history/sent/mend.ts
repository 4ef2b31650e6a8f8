import type Anthropic from '@anthropic-ai/sdk';
import { assistantMessage, blocksOf, isRecord } from '../../../core';
import type { Block, JsonObject } from '../../../core';
import { derived, withContent } from './sources';

type Message = Anthropic.MessageParam;
type Part = Block & JsonObject;

const CALL_ID = /^[\w-]+$/;

/** The messages without what the API is known to refuse, as a history from elsewhere may hold. */
export function mended(messages: readonly Message[], tools: readonly JsonObject[]): Message[] {
  // A toolset does not list the tools that it defers.
  const isDeclared = (name: unknown): boolean =>
    tools.some((tool) => (tool.name === undefined ? defersTools(tool) : tool.name === name));
  const valid: Message[] = [];
  for (const [at, given] of messages.entries()) {
    const message = Array.isArray(given.content)
      ? withContent(
          given,
          (given.content as Block[] as Part[])
            .filter((block) => !isBlank(block))
            .map((block) => withKnownReferences(withValidId(block), isDeclared)),
        )
      : given;
    if (message.role !== 'assistant' || !blocksOf(message).every(isBlank)) valid.push(message);
    else if (messages[at + 1]?.role === 'user') valid.push(derived(given, assistantMessage([])));
  }
  return withSystemInPlace(valid);
}

/** The messages with each `system` message at the end of its user's turn, where the API takes it. */
export function withSystemInPlace(messages: readonly Message[]): Message[] {
  const placed: Message[] = [];
  const held: Message[] = [];
  for (const message of messages) {
    if (message.role === 'assistant') placed.push(...held.splice(0));
    (message.role === 'system' ? held : placed).push(message);
  }
  return [...placed, ...held];
}

function isBlank(block: Block): boolean {
  const { type, text } = block as Part;
  return type === 'text' && typeof text === 'string' && text.trim() === '';
}

function withValidId(block: Part): Part {
  if (block.type !== 'tool_use' && block.type !== 'tool_result') return block;
  const key = block.type === 'tool_use' ? 'id' : 'tool_use_id';
  const id = block[key];
  if (typeof id !== 'string' || CALL_ID.test(id)) return block;
  // Each character keeps its code, so that `a.b` and `a:b` stay two ids.
  const valid = id.replace(/[^\w-]/g, (char) => `_${char.charCodeAt(0).toString(16)}_`) || '_';
  return derived(block, { ...block, [key]: valid });
}

function withKnownReferences(block: Part, isDeclared: (name: unknown) => boolean): Part {
  const { content } = block;
  const found = isRecord(content) ? content.tool_references : content;
  if (!Array.isArray(found)) return block;
  const known = (found as Part[]).filter(
    ({ type, tool_name: name }) => type !== 'tool_reference' || isDeclared(name),
  );
  if (known.length === found.length) return block;
  const rest = isRecord(content)
    ? { ...content, tool_references: known }
    : known.length > 0
      ? known
      : 'The tools that were found are no longer available.';
  return derived(block, { ...block, content: rest });
}

function defersTools(toolset: JsonObject): boolean {
  return JSON.stringify(toolset).includes('"defer_loading":true');
}
