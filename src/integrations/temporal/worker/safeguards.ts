// A call that `toolQueues` sends elsewhere goes through that worker's host, which may be set up differently.
import type { Call } from '../../../core';
import type { HostRuntime } from '../../../internal';
import type { Safeguard } from '../protocol';

const SAFEGUARDS: readonly Safeguard[] = ['needsApproval', 'isEnabled', 'returns'];

/** The safeguards that a host has for a tool. */
export function safeguardsOf(runtime: HostRuntime, name: string): Safeguard[] {
  const options = runtime.registry.entries.get(name)?.options;
  return SAFEGUARDS.filter((option) => Boolean(options?.[option]));
}

/** Why this host must not run a tool for which the workflow's host has `expected`; undefined if it may. */
export function missingSafeguard(
  runtime: HostRuntime,
  { block: { name }, decision }: Call,
  expected: readonly Safeguard[] = [],
): string | undefined {
  const own = [...safeguardsOf(runtime, name), ...(decision ? ['needsApproval'] : [])];
  const missing = expected.find((option) => !own.includes(option));
  if (!missing || !runtime.registry.entries.has(name)) return undefined;
  return `${name} has ${missing} on the workflow's queue, but not on the queue that runs it. Give the tool the same ${missing} on both hosts.`;
}
