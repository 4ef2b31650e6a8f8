import { activeGroups, declaredNames } from '../../../internal';
import type { HostRuntime } from '../../../internal';
import type { Shown, ToolPlan } from '../protocol';
import { safeguardsOf } from './safeguards';

/** What the workflow and its clients must know of a tool, which only a worker has. */
export function planOf(runtime: HostRuntime, name: string, context: unknown): ToolPlan {
  const entry = runtime.registry.entries.get(name);
  return {
    name,
    ...runtime.traits(name),
    idempotent: entry?.options.idempotent ?? false,
    timeoutMs: runtime.timeoutOf(entry),
    safeguards: safeguardsOf(runtime, name),
    shown: shownBy(runtime, name, context),
  };
}

function shownBy(runtime: HostRuntime, name: string, context: unknown): Shown | undefined {
  const tool = runtime.registry.entries.get(name);
  try {
    const groups = activeGroups(runtime.options, context, tool?.resultGroups?.());
    const returns = tool?.options.returns;
    return { groups, declared: returns && declaredNames(returns, groups) };
  } catch {
    // The reply has been paid for. The same mistake fails the call's result, and is reported there.
    return undefined;
  }
}
