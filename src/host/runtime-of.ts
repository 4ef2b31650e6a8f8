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

/** The key of the method by which a host that is completed later, as in Nest, takes a check to run then. */
export const WHEN_COMPLETE = Symbol.for('toolhost.whenComplete');

/** A look at a host's runtime, which throws if something is wrong. */
type Check = (runtime: HostRuntime) => void;

/** Runs a check now or, if the host is still waiting for its tools, when it has them. */
export function whenComplete(host: object, check: Check): void {
  const later = (host as { [WHEN_COMPLETE]?: (check: Check) => void })[WHEN_COMPLETE];
  if (later) later(check);
  else check(runtimeOf(host));
}
