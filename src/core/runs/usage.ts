import type Anthropic from '@anthropic-ai/sdk';
import { isRecord } from '../json';

type Iteration = Anthropic.Usage & { type: string };

/** The usage of no requests. */
export function noUsage(): Anthropic.Usage {
  return {
    input_tokens: 0,
    output_tokens: 0,
    cache_creation_input_tokens: 0,
    cache_read_input_tokens: 0,
    cache_creation: null,
    output_tokens_details: null,
    server_tool_use: null,
    inference_geo: null,
    service_tier: null,
    speed: null,
  };
}

/** Adds counts at any depth, so that ones that the API gains later are summed too. Labels are the latest. */
export function addUsage<T>(total: T, more: T): T {
  if (typeof total === 'number' && typeof more === 'number') return (total + more) as T;
  if (Array.isArray(total) && Array.isArray(more)) return [...total, ...more] as T;
  if (!isRecord(total) || !isRecord(more)) return more ?? total ?? (null as T);
  const sum: Record<string, unknown> = { ...total };
  for (const key of Object.keys(more)) sum[key] = addUsage(sum[key], more[key]);
  return sum as T;
}

/** A conversation's running total after one more reply. Its size does not grow. */
export function addToTotal(total: Anthropic.Usage, more: Anthropic.Usage): Anthropic.Usage {
  const { iterations, ...own } = (more ?? {}) as Anthropic.Usage & { iterations?: Iteration[] };
  // The API reports the tokens of its own compaction nowhere else.
  const compactions = (iterations ?? []).filter(({ type }) => type === 'compaction');
  return compactions.reduce(
    (sum, { type: _, ...counts }) => addUsage(sum, counts),
    addUsage(total, own),
  );
}

/** Every token of a usage: read from the cache, written to it, plain input and output. */
export function tokensIn(usage: Anthropic.Usage | undefined): number {
  return (
    (usage?.input_tokens ?? 0) +
    (usage?.cache_read_input_tokens ?? 0) +
    (usage?.cache_creation_input_tokens ?? 0) +
    (usage?.output_tokens ?? 0)
  );
}
