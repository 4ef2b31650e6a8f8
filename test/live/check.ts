import type Anthropic from '@anthropic-ai/sdk';
import type { Api } from './api';

/** One thing that toolhost takes to be true of the API. */
export interface Check {
  name: string;
  fact: string;
  /** Some of its requests are meant to be refused. In any other check, a refusal disproves the fact. */
  expectsRefusal?: true;
  run(api: Api): Promise<void>;
}

/** The API does not behave as the fact says. */
export class Disproved extends Error {}

/** The check could not get as far as its fact. */
export class Unclear extends Error {}

/** Fails the fact unless `holds`. */
export function must(holds: unknown, otherwise: string): asserts holds {
  if (!holds) throw new Disproved(otherwise);
}

/** Gives up unless the model has done what the check needs of it. */
export function needs(holds: unknown, otherwise: string): asserts holds {
  if (!holds) throw new Unclear(otherwise);
}

/** The text of a reply. */
export function textOf({ content }: Anthropic.Message): string {
  return content.map((block) => (block.type === 'text' ? block.text : '')).join('');
}

/** Every block of a request's messages. */
export function blocksIn({ messages }: Anthropic.MessageCreateParams): Record<string, unknown>[] {
  return messages.flatMap(({ content }) => (Array.isArray(content) ? (content as never) : []));
}

/** Whether a block holds thinking. */
export function isThought({ type }: { type?: unknown }): boolean {
  return type === 'thinking' || type === 'redacted_thinking';
}
