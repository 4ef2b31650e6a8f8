import type Anthropic from '@anthropic-ai/sdk';
import { clip, isRecord, messageOf } from '../core';
import type { JsonObject } from '../core';
import type { Reply } from '../run';

/** Hears Claude's text and thinking. */
export type OnDelta = (delta: { type: 'text' | 'thinking'; text: string }) => void;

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
  onDelta: OnDelta | undefined,
): Promise<Reply> {
  const assembly = new Assembly(onDelta);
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

class Assembly {
  private message: JsonObject | undefined;
  private readonly blocks = new Map<number, JsonObject>();
  private readonly inputTexts = new Map<JsonObject, string>();

  constructor(private readonly onDelta: OnDelta | undefined) {}

  add(event: StreamEvent): void {
    switch (event.type) {
      case 'message_start':
        this.message = { ...event.message };
        return event.message.content.forEach((block, index) => this.open(index, block));
      case 'content_block_start':
        return this.open(event.index, event.content_block);
      case 'content_block_delta':
        return this.extend(this.blocks.get(event.index) ?? {}, event.delta);
      case 'content_block_stop':
        if (event.incomplete) this.blocks.delete(event.index);
        return;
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
    if (block.type === 'text') this.say('text', block.text);
    if (block.type === 'thinking') this.say('thinking', block.thinking);
  }

  private extend(block: JsonObject, delta: Delta): void {
    switch (delta.type) {
      case 'text_delta':
        block.text = ((block.text as string | undefined) ?? '') + delta.text;
        return this.say('text', delta.text);
      case 'thinking_delta':
        block.thinking = ((block.thinking as string | undefined) ?? '') + delta.thinking;
        return this.say('thinking', delta.thinking);
      case 'input_json_delta':
        this.inputTexts.set(block, (this.inputTexts.get(block) ?? '') + delta.partial_json);
        return;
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
    if (text) this.onDelta?.({ type, text });
  }
}

// A null in a delta means "no news", not "now empty".
function present(fields: object | undefined): JsonObject {
  return Object.fromEntries(
    Object.entries(fields ?? {}).filter(([, value]) => value !== null && value !== undefined),
  );
}
