import type { Toolbox } from '../dispatch/toolbox';

/** The key under which a host keeps its toolbox, for this package's other entry points. */
export const TOOLBOX = Symbol.for('toolhost.toolbox');

/** Whether a value is a `ToolHost`, from any copy of this package. */
export function isToolHost(value: unknown): boolean {
  return typeof value === 'object' && value !== null && TOOLBOX in value;
}

/** The toolbox of a `ToolHost`. */
export function toolboxOf(host: object): Toolbox {
  if (!isToolHost(host)) throw new TypeError('Expected a ToolHost.');
  return (host as { [TOOLBOX]: Toolbox })[TOOLBOX];
}
