import { canonicalJson, isRecord } from '../../core';
import type { JsonObject } from '../../core';
import { blocksOf, contentOf, continuesThread, isBlank, partsOf } from '../request-parts';
import type { Part } from '../request-parts';

/** One step of a prompt: the tools, the system prompt, or a block of a message. */
interface Step {
  path: string;
  /** Equal steps have equal numbers, so that a long history is cheap to keep and to compare. */
  fingerprint: number;
  role?: unknown;
  signature?: unknown;
}

interface Signed {
  block: number;
  prompt: number[];
}

/** Holds a conversation to what each thinking block was signed over, as the API does. */
export class ThinkingSignatures {
  private readonly fingerprints = new Map<string, number>();
  // A list, because a script may send one block in several conversations.
  private readonly signed = new Map<unknown, Signed[]>();

  /** Binds the thinking blocks of a reply to the request that it answers. */
  sign(request: JsonObject, content: unknown): void {
    const blocks = partsOf(content, '').filter(({ value }) => signatureOf(value) !== undefined);
    if (blocks.length === 0 || continuesThread(request)) return;
    const prompt = this.stepsOf(request).map(({ fingerprint }) => fingerprint);
    for (const block of blocks) {
      const { signature, fingerprint } = this.stepOf('assistant', block);
      const earlier = this.signed.get(signature) ?? [];
      this.signed.set(signature, [...earlier, { block: fingerprint, prompt }]);
    }
  }

  /** The first change under a block that was signed here. Other blocks are taken on trust. */
  check(request: JsonObject): string[] {
    if (this.signed.size === 0) return [];
    const steps = this.stepsOf(request);
    for (const [index, { path, signature }] of steps.entries()) {
      const changes = this.signed.get(signature)?.map((signed) => findChange(signed, steps, index));
      if (changes?.every((change) => change !== undefined)) {
        return [`${path}: invalid signature: ${changes.at(-1)?.path} changed since it was made`];
      }
    }
    return [];
  }

  private stepsOf(request: JsonObject): Step[] {
    const whole = (path: string, parts: Part[]): Step => ({
      path,
      fingerprint: this.fingerprintOf(parts.filter(isNotBlank).map(essenceOf)),
    });
    return [
      whole('tools', partsOf(request.tools, 'tools')),
      whole('system', blocksOf(request.system, 'system')),
      ...partsOf(request.messages, 'messages').flatMap((message) =>
        contentOf(message)
          .filter(isNotBlank)
          .map((block) => this.stepOf(message.value.role, block)),
      ),
    ];
  }

  private stepOf(role: unknown, block: Part): Step {
    const fingerprint = this.fingerprintOf([role, essenceOf(block)]);
    return { path: block.path, fingerprint, role, signature: signatureOf(block.value) };
  }

  private fingerprintOf(value: unknown): number {
    const text = canonicalJson(value);
    const fingerprint = this.fingerprints.get(text) ?? this.fingerprints.size;
    this.fingerprints.set(text, fingerprint);
    return fingerprint;
  }
}

function findChange(
  { block, prompt }: Signed,
  steps: Step[],
  blockIndex: number,
): Step | undefined {
  return steps.slice(0, blockIndex + 1).find((step, index) => {
    if (index < prompt.length) return step.fingerprint !== prompt[index];
    // Between the prompt and the block there is only the start of the block's own reply.
    return index < blockIndex ? step.role !== 'assistant' : step.fingerprint !== block;
  });
}

function signatureOf(block: JsonObject): unknown {
  if (block.type === 'thinking') return block.signature;
  return block.type === 'redacted_thinking' ? block.data : undefined;
}

function isNotBlank({ value }: Part): boolean {
  return !(value.type === 'text' && isBlank(value.text));
}

/** A tool or block without what the model never sees. A tool's input and schema stay whole. */
function essenceOf({ value }: Part): JsonObject {
  const essence = Object.fromEntries(
    Object.entries(value).filter(([key, field]) => key !== 'cache_control' && field != null),
  );
  if (typeof value.content === 'string' || Array.isArray(value.content)) {
    essence.content = blocksOf(value.content, '').filter(isNotBlank).map(essenceOf);
  }
  if (isRecord(value.source)) essence.source = essenceOf({ path: '', value: value.source });
  return essence;
}
