import { canonicalJson } from '../../core';
import { isThinking } from '../request-parts';
import { digest, replyItems } from './prompt';
import type { PromptItem } from './prompt';

/** One step of a prompt: all the tools, the whole system prompt, or one block of a message. */
interface Step {
  path: string;
  /** A digest of this step and of every step before it. */
  prefix: string;
  block?: PromptItem;
}

/** Checks, as the API does, that nothing has changed before a thinking block that the fake sent. */
export class ThinkingSignatures {
  // Each signature's bindings. A script may send the same block in several conversations.
  private readonly signed = new Map<unknown, { bindings: Set<string>; lastPrefix: string }>();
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
    for (const [index, block] of thinking.entries()) {
      const bindings = this.signed.get(signatureOf(block))?.bindings ?? new Set();
      bindings.add(binding(lastPrefix, thinking.slice(0, index + 1)));
      this.signed.set(signatureOf(block), { bindings, lastPrefix: lastPrefix ?? '' });
    }
  }

  /** Describes the first invalid signature. Blocks that this fake did not send are trusted. */
  check(prompt: PromptItem[]): string | undefined {
    if (this.signed.size === 0) return undefined;
    const steps = this.stepsOf(prompt);
    for (const [index, { path, block }] of steps.entries()) {
      const signed = block && isThinking(block.value) && this.signed.get(signatureOf(block));
      if (signed && !isBound(steps, index, signed.bindings)) {
        const changed = this.firstChange(steps.slice(0, index), signed.lastPrefix) ?? path;
        return `${path}: invalid signature: ${changed} changed since it was made`;
      }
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
      const items = prompt.filter(({ section }) => section === whole);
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

/** Tries each point in the assistant's turn as the reply's start, since a pause splits a turn. */
function isBound(steps: Step[], index: number, bindings: Set<string>): boolean {
  const thinking: PromptItem[] = [];
  for (let start = index; ; start--) {
    const block = steps[start]?.block;
    if (block?.role !== 'assistant') return false;
    if (isThinking(block.value)) thinking.unshift(block);
    if (bindings.has(binding(steps[start - 1]?.prefix, thinking))) return true;
  }
}

function binding(prefix: string | undefined, thinking: PromptItem[]): string {
  return digest(`${prefix}${canonicalJson(thinking.map(({ visible }) => visible))}`);
}

function signatureOf({ value }: PromptItem): unknown {
  return value.signature ?? value.data;
}
