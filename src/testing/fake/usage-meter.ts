import type Anthropic from '@anthropic-ai/sdk';
import { canonicalJson, isRecord } from '../../core';
import type { JsonObject } from '../../core';
import { isThinking, partsOf, withInnerBlocks } from '../request-parts';
import { digest, isLoaded, replyItems } from './prompt';
import type { PromptItem } from './prompt';

const CHARS_PER_TOKEN = 4;
// The API does not count an image or a PDF by the length of its base64.
const TOKENS_PER_FILE = 1600;
// The real minimum is between 512 and 4,096 tokens, depending on the model.
const MIN_CACHED_TOKENS = 1024;
const LOOK_BACK_BLOCKS = 20;
const LIFETIME_MS = { '5m': 5 * 60_000, '1h': 60 * 60_000 };

type Ttl = keyof typeof LIFETIME_MS;

/** The prompt up to and including one item. */
interface Prefix {
  key: string;
  tokens: number;
  /** The item's place for the look-back, in which a run of calls or of results is one block. */
  position: number;
  /** Set if the item has a cache mark. */
  ttl: Ttl | undefined;
}

/** Simulates the context window and the prompt cache. Entries expire by the clock `now`. */
export class UsageMeter {
  private readonly cache = new Map<string, { ttl: Ttl; usedAt: number }>();

  constructor(
    private readonly contextWindow: number,
    private readonly now = (): number => Date.now(),
  ) {}

  /** The API's error message if the prompt does not fit the window. */
  check(prompt: PromptItem[]): string | undefined {
    const tokens = tokensOf(prompt);
    if (tokens <= this.contextWindow) return undefined;
    return `prompt is too long: ${tokens} tokens > ${this.contextWindow} maximum`;
  }

  /** Reads and writes the cache for one answered request, and returns its token counts. */
  bill(request: JsonObject, prompt: PromptItem[], reply: unknown): Partial<Anthropic.Usage> {
    const now = this.now();
    const prefixes = prefixesOf(request, prompt);
    const marks = prefixes.filter(({ ttl, tokens }) => ttl && tokens >= MIN_CACHED_TOKENS);

    let read = 0;
    for (const prefix of prefixes) {
      const entry = this.cache.get(prefix.key);
      const isLive = entry && now - entry.usedAt < LIFETIME_MS[entry.ttl];
      if (isLive && marks.some((mark) => looksBackTo(mark, prefix))) {
        entry.usedAt = now;
        read = prefix.tokens;
      } else if (prefix.ttl && marks.includes(prefix)) {
        this.cache.set(prefix.key, { ttl: prefix.ttl, usedAt: now });
      }
    }

    const cached = Math.max(read, marks.at(-1)?.tokens ?? 0);
    const forAnHour = Math.max(read, marks.findLast(({ ttl }) => ttl === '1h')?.tokens ?? 0);
    return {
      input_tokens: tokensOf(prompt) - cached,
      output_tokens: tokensOf(replyItems(reply)),
      cache_read_input_tokens: read,
      cache_creation_input_tokens: cached - read,
      cache_creation: {
        ephemeral_1h_input_tokens: forAnHour - read,
        ephemeral_5m_input_tokens: cached - forAnHour,
      },
    };
  }
}

function looksBackTo(mark: Prefix, prefix: Prefix): boolean {
  return prefix.tokens <= mark.tokens && mark.position - prefix.position < LOOK_BACK_BLOCKS;
}

function prefixesOf(request: JsonObject, prompt: PromptItem[]): Prefix[] {
  const items = prompt.filter(isLoaded);
  const lastCacheable = items.findLast(({ value }) => !isThinking(value));
  const toolChoice = canonicalJson(request.tool_choice ?? { type: 'auto' });
  let key = String(request.model);
  let chars = 0;
  let position = 0;
  return items.map((item, index) => {
    const { section, role, visible } = item;
    const { type } = visible;
    const continuesRun =
      (type === 'tool_use' || type === 'tool_result') && items[index - 1]?.visible.type === type;
    if (!continuesRun) position++;
    chars += charsOf(visible);
    key = digest(
      JSON.stringify([key, section === 'messages' ? toolChoice : section, role, visible]),
    );
    const marks = withInnerBlocks(item).map(({ value }) => value.cache_control);
    if (item === lastCacheable) marks.push(request.cache_control);
    return { key, tokens: Math.ceil(chars / CHARS_PER_TOKEN), position, ttl: ttlOf(marks) };
  });
}

function ttlOf(marks: unknown[]): Ttl | undefined {
  const mark = marks.find(isRecord);
  return mark && (mark.ttl === '1h' ? '1h' : '5m');
}

function tokensOf(items: PromptItem[]): number {
  const chars = items.filter(isLoaded).reduce((sum, { visible }) => sum + charsOf(visible), 0);
  return Math.ceil(chars / CHARS_PER_TOKEN);
}

function charsOf(block: JsonObject): number {
  const { type, source } = block;
  const text = block.text ?? block.thinking;
  if (typeof text === 'string') return text.length;
  if (type === 'tool_use') return JSON.stringify([block.name, block.input]).length;
  if (type === 'tool_result') {
    return partsOf(block.content, '').reduce((sum, { value }) => sum + charsOf(value), 0);
  }
  const isFile = isRecord(source) && source.type !== 'text' && source.type !== 'content';
  return isFile ? TOKENS_PER_FILE * CHARS_PER_TOKEN : JSON.stringify(block).length;
}
