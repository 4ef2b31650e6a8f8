import type Anthropic from '@anthropic-ai/sdk';
import { clip, isRecord, messageOf } from '../core';
import type { JsonObject, RunEvent } from '../core';
import type { Reply } from '../run';

type Emit = (event: RunEvent) => void;
type StreamEvent = Anthropic.Beta.BetaRawMessageStreamEvent;
type Delta = Anthropic.Beta.BetaRawContentBlockDelta;

const MAX_PARSE_ERROR_CHARS = 200;

/**
 * Builds a reply from its events. The SDK's own helper will not do: it completes a call's
 * truncated JSON in silence, and throws the whole reply away if that JSON is malformed.
 */
export async function readStream(
  events: AsyncIterable<StreamEvent>,
  signal: AbortSignal | undefined,
  emit: Emit,
): Promise<Reply> {
  const assembly = new Assembly(emit);
  let isComplete = false;
  for await (const event of events) {
    signal?.throwIfAborted();
    isComplete ||= event.type === 'message_stop';
    assembly.add(event);
  }
  // An aborted stream just ends, without an error.
  if (!isComplete) throw new Error('The stream ended before the reply was complete.');
  return assembly.finish();
}

/** Emits the start of a block, and the text or thinking that it already holds. */
export function emitBlock(
  index: number,
  block: Anthropic.ContentBlock | Anthropic.Beta.BetaContentBlock,
  emit: Emit,
): void {
  const call = block.type === 'tool_use' ? { id: block.id, name: block.name } : {};
  emit({ type: 'block_start', index, kind: block.type, ...call });
  if (block.type === 'text' && block.text) emit({ type: 'text', text: block.text });
  if (block.type === 'thinking' && block.thinking) emit({ type: 'thinking', text: block.thinking });
}

class Assembly {
  private message: JsonObject | undefined;
  private readonly blocks = new Map<number, JsonObject>();
  private readonly inputTexts = new Map<JsonObject, string>();

  constructor(private readonly emit: Emit) {}

  add(event: StreamEvent): void {
    switch (event.type) {
      case 'message_start':
        this.message = { ...event.message };
        return event.message.content.forEach((block, index) => this.open(index, block));
      case 'content_block_start':
        return this.open(event.index, event.content_block);
      case 'content_block_delta':
        return this.extend(event.index, event.delta);
      case 'content_block_stop':
        if (event.incomplete) this.blocks.delete(event.index);
        return this.emit({ type: 'block_stop', index: event.index });
      case 'message_delta': {
        const { type: _, delta, usage, ...rest } = event;
        const totals = { ...(this.message?.usage as object), ...present(usage) };
        this.message &&= { ...this.message, ...present(rest), ...present(delta), usage: totals };
      }
    }
  }

  finish(): Reply {
    if (!this.message) throw new Error('The stream held no message.');
    const malformed: [id: string, error: string][] = [];
    for (const [block, text] of this.inputTexts) {
      if (text.trim() === '') continue;
      try {
        const input: unknown = JSON.parse(text);
        block.input = block.type === 'tool_use' || isRecord(input) ? input : {};
      } catch (error) {
        block.input = {};
        malformed.push([block.id as string, clip(messageOf(error), MAX_PARSE_ERROR_CHARS)]);
      }
    }
    const message = {
      ...this.message,
      content: [...this.blocks.values()],
    } as unknown as Anthropic.Message;
    return { message, malformed: Object.fromEntries(malformed) };
  }

  private open(index: number, block: Anthropic.Beta.BetaContentBlock): void {
    this.blocks.set(index, { ...block });
    emitBlock(index, block, this.emit);
  }

  private extend(index: number, delta: Delta): void {
    const block = this.blocks.get(index) ?? {};
    switch (delta.type) {
      case 'text_delta':
        block.text = ((block.text as string | undefined) ?? '') + delta.text;
        return this.say('text', delta.text);
      case 'thinking_delta':
        block.thinking = ((block.thinking as string | undefined) ?? '') + delta.thinking;
        return this.say('thinking', delta.thinking);
      case 'input_json_delta':
        this.inputTexts.set(block, (this.inputTexts.get(block) ?? '') + delta.partial_json);
        if (block.type !== 'tool_use' || !delta.partial_json) return;
        return this.emit({
          type: 'tool_input',
          index,
          id: block.id as string,
          json: delta.partial_json,
        });
      case 'citations_delta':
        block.citations = [...((block.citations as unknown[] | null) ?? []), delta.citation];
        return;
      case 'signature_delta':
      case 'compaction_delta': {
        const { type: _, ...finalValues } = delta;
        Object.assign(block, finalValues);
      }
    }
  }

  private say(type: 'text' | 'thinking', text: string): void {
    if (text) this.emit({ type, text });
  }
}

// A null in a delta means "no news", not "now empty".
function present(fields: object | undefined): JsonObject {
  return Object.fromEntries(
    Object.entries(fields ?? {}).filter(([, value]) => value !== null && value !== undefined),
  );
}
