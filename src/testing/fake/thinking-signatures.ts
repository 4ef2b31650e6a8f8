import { canonicalJson } from '../../core';
import { isThinking } from '../request-parts';
import { digest, isLoaded, replyItems } from './prompt';
import type { PromptItem } from './prompt';

/** One step of a prompt: all the tools, the whole system prompt, or one block of a message. */
interface Step {
  path: string;
  /** A digest of this step and of every step before it. */
  prefix: string;
  block?: PromptItem;
}

/** What a block may follow, each with the deferred tools that were declared then. More may be added. */
type Bindings = Map<string, readonly string[]>;

/** Checks, as the API does, that nothing has changed before a thinking block that the fake sent. */
export class ThinkingSignatures {
  // Each signature's bindings. A script may send the same block in several conversations.
  private readonly signed = new Map<unknown, { bindings: Bindings; lastPrefix: string }>();
  // Each signed prefix's predecessor, which is needed only to say what changed.
  private readonly parents = new Map<string, string | undefined>();
  // `check` and `sign` see the same prompt, and digesting it is most of their cost.
  private readonly steps = new WeakMap<PromptItem[], Step[]>();

  /** Binds each thinking block of a reply to the prompt, and to the reply's earlier thinking. */
  sign(prompt: PromptItem[], content: unknown): void {
    const reply = replyItems(content);
    // Thinking before a fallback block is never sent back, so it binds nothing.
    const boundary = reply.findLastIndex(({ value }) => value.type === 'fallback');
    const thinking = reply.slice(boundary + 1).filter(({ value }) => isThinking(value));
    if (thinking.length === 0) return;

    let lastPrefix: string | undefined;
    for (const { prefix } of this.stepsOf(prompt)) {
      this.parents.set(prefix, lastPrefix);
      lastPrefix = prefix;
    }
    const deferred = deferredIn(prompt);
    for (const [index, block] of thinking.entries()) {
      const bindings: Bindings = this.signed.get(signatureOf(block))?.bindings ?? new Map();
      bindings.set(binding(lastPrefix, thinking.slice(0, index + 1)), deferred);
      this.signed.set(signatureOf(block), { bindings, lastPrefix: lastPrefix ?? '' });
    }
  }

  /** Describes the first invalid signature. Blocks that this fake did not send are trusted. */
  check(prompt: PromptItem[]): string | undefined {
    if (this.signed.size === 0) return undefined;
    const steps = this.stepsOf(prompt);
    const deferred = new Set(deferredIn(prompt));
    for (const [index, { path, block }] of steps.entries()) {
      const signed = block && isThinking(block.value) && this.signed.get(signatureOf(block));
      if (!signed) continue;
      const needed = boundTools(steps, index, signed.bindings);
      if (needed?.every((tool) => deferred.has(tool))) continue;
      const changed = needed
        ? 'tools'
        : (this.firstChange(steps.slice(0, index), signed.lastPrefix) ?? path);
      return `${path}: invalid signature: ${changed} changed since it was made, so the block is bound to a different conversation`;
    }
    return undefined;
  }

  private firstChange(steps: Step[], signedPrefix: string): string | undefined {
    const signed = new Set<string>();
    for (let at: string | undefined = signedPrefix; at; at = this.parents.get(at)) signed.add(at);
    return steps.find(({ prefix, block }, index) =>
      index < signed.size ? !signed.has(prefix) : block?.role !== 'assistant',
    )?.path;
  }

  private stepsOf(prompt: PromptItem[]): Step[] {
    const known = this.steps.get(prompt);
    if (known) return known;
    const steps: Step[] = [];
    const add = (path: string, content: unknown, block?: PromptItem): void => {
      const prefix = digest(`${steps.at(-1)?.prefix}${canonicalJson(content)}`);
      steps.push({ path, prefix, block });
    };
    for (const whole of ['tools', 'system']) {
      const items = prompt.filter((item) => item.section === whole && isLoaded(item));
      add(
        whole,
        items.map(({ visible }) => visible),
      );
    }
    for (const item of prompt) {
      if (item.section === 'messages') add(item.path, [item.role, item.visible], item);
    }
    this.steps.set(prompt, steps);
    return steps;
  }
}

/**
 * The deferred tools that the block at `index` was signed with, or undefined if it is out of place.
 * Tries each point in the assistant's turn as the reply's start, since a pause splits a turn.
 */
function boundTools(
  steps: Step[],
  index: number,
  bindings: Bindings,
): readonly string[] | undefined {
  const thinking: PromptItem[] = [];
  for (let start = index; ; start--) {
    const block = steps[start]?.block;
    if (block?.role !== 'assistant') return undefined;
    if (isThinking(block.value)) thinking.unshift(block);
    const tools = bindings.get(binding(steps[start - 1]?.prefix, thinking));
    if (tools) return tools;
  }
}

function deferredIn(prompt: PromptItem[]): string[] {
  return prompt
    .filter((item) => !isLoaded(item))
    .map(({ visible }) => digest(canonicalJson(visible)));
}

function binding(prefix: string | undefined, thinking: PromptItem[]): string {
  return digest(`${prefix}${canonicalJson(thinking.map(({ visible }) => visible))}`);
}

function signatureOf({ value }: PromptItem): unknown {
  return value.signature ?? value.data;
}
