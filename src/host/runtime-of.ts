import type { HostRuntime } from '../call';

/** The key under which a host keeps its runtime, for this package's other entry points. */
export const RUNTIME = Symbol.for('toolhost.runtime');

/** Whether a value is a `ToolHost`, from any copy of this package. */
export function isToolHost(value: unknown): boolean {
  return typeof value === 'object' && value !== null && RUNTIME in value;
}

/** The runtime of a `ToolHost`. */
export function runtimeOf(host: object): HostRuntime {
  if (!isToolHost(host)) throw new TypeError('Expected a ToolHost.');
  return (host as { [RUNTIME]: HostRuntime })[RUNTIME];
}
