import { isRecord } from '../core';
import type { JsonObject } from '../core';

/** An object in a request, with its path written as the API writes it: `messages.0.content.1`. */
export interface Part {
  path: string;
  value: JsonObject;
}

/** A message, or several in a row that have one role, which the API reads as one turn. */
interface Turn {
  role: unknown;
  blocks: Part[];
}

/** A request body, and the lists in it that the rules read. */
export interface RequestParts {
  body: JsonObject;
  tools: Part[];
  messages: (Part & Turn)[];
  /** The user's and the assistant's turns. System messages belong to neither. */
  turns: Turn[];
  /** Every block of `system` and `messages` in prompt order, each after the blocks inside it. */
  blocks: Part[];
}

/** Takes a request body apart, however malformed it is. */
export function requestParts(body: JsonObject): RequestParts {
  const messages = partsOf(body.messages, 'messages').map((message) => ({
    role: message.value.role,
    blocks: contentOf(message),
    ...message,
  }));
  const turns: Turn[] = [];
  for (const { role, blocks } of messages) {
    const last = turns.at(-1);
    if (last && last.role === role) last.blocks = last.blocks.concat(blocks);
    else if (role !== 'system') turns.push({ role, blocks });
  }
  const outer = [...partsOf(body.system, 'system'), ...messages.flatMap(({ blocks }) => blocks)];
  const tools = partsOf(body.tools, 'tools');
  return { body, tools, messages, turns, blocks: outer.flatMap(withInnerBlocks) };
}

/** The objects in a list. Anything else is left for the shape rules to report. */
export function partsOf(list: unknown, path: string): Part[] {
  if (!Array.isArray(list)) return [];
  return list
    .map((value: unknown, index) => ({ path: `${path}.${index}`, value }))
    .filter((part): part is Part => isRecord(part.value));
}

/** The blocks of some content, where a string stands for one text block. */
export function blocksOf(content: unknown, path: string): Part[] {
  if (typeof content === 'string') return [{ path, value: { type: 'text', text: content } }];
  return partsOf(content, path);
}

/** The blocks of a message. */
export function contentOf({ path, value }: Part): Part[] {
  return blocksOf(value.content, `${path}.content`);
}

/** The blocks of one type. */
export function ofType(type: string, blocks: Part[]): Part[] {
  return blocks.filter(({ value }) => value.type === type);
}

/** Whether the server holds the history, so that the body shows only the newest turn. */
export function continuesThread(body: JsonObject): boolean {
  return isRecord(body.thread) && body.thread.type === 'continue';
}

/** Whether a block calls a tool that runs on Anthropic's side. */
export function isServerCall(block: JsonObject): boolean {
  return block.type === 'server_tool_use' || block.type === 'mcp_tool_use';
}

/** Whether a block is a call that Claude made from code execution. */
export function isProgrammaticCall({ type, caller }: JsonObject): boolean {
  return type === 'tool_use' && isRecord(caller) && isCodeCaller(caller.type);
}

/** Whether a caller's type is one of the versions of code execution. */
export function isCodeCaller(type: unknown): boolean {
  return typeof type === 'string' && type.startsWith('code_execution');
}

/** Whether a block is thinking, readable or redacted. */
export function isThinking({ type }: JsonObject): boolean {
  return type === 'thinking' || type === 'redacted_thinking';
}

/** Whether a tool is the app's own, as opposed to one that Anthropic defines. */
export function isCustomTool({ type }: JsonObject): boolean {
  return (type ?? 'custom') === 'custom';
}

/** Whether a tool is the one that Claude calls to wait for async tools. */
export function isWaitTool({ type }: JsonObject): boolean {
  return type === 'wait_20261101';
}

/** The id of the container that a request or a reply names. */
export function containerIdOf({ container }: JsonObject): string | undefined {
  const id = isRecord(container) ? container.id : container;
  return typeof id === 'string' && id !== '' ? id : undefined;
}

/** Whether a value is a string with nothing but white space. */
export function isBlank(value: unknown): boolean {
  return typeof value === 'string' && !/\S/.test(value);
}

/** A value as it appears in a message: JSON, and short. */
export function quote(value: unknown): string {
  const text = JSON.stringify(value) ?? 'nothing';
  return text.length > 160 ? `${text.slice(0, 160).toWellFormed()}…` : text;
}

/** A block, after the blocks inside it. */
export function withInnerBlocks(block: Part): Part[] {
  return [...innerBlocks(block).flatMap(withInnerBlocks), block];
}

function innerBlocks({ path, value }: Part): Part[] {
  if (value.type === 'tool_result' || value.type === 'search_result') {
    return partsOf(value.content, `${path}.content`);
  }
  if (value.type === 'document' && isRecord(value.source)) {
    return partsOf(value.source.content, `${path}.source.content`);
  }
  return [];
}
