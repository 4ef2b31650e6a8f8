import type Anthropic from '@anthropic-ai/sdk';
import { isRecord } from '../../core';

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
