import type { Problems } from '../../core';
import { lineage } from '../../internal';
import type { ToolDeclaration } from '../../internal';

// The key under which `@UseGuards` records. Nest exports it from no entry point.
const GUARDS = '__guards__';

/** Notes each tool that looks guarded, since Nest runs no guard on a tool call. */
export function refuseGuards(
  prototype: object,
  tools: readonly ToolDeclaration[],
  problems: Problems,
): void {
  const { name } = prototype.constructor;
  for (const { method, isClassTool } of tools) {
    for (const level of lineage(prototype)) {
      const refuse = (place: string): void =>
        problems.add(
          isClassTool ? name : `${name}.${method}`,
          `@UseGuards on ${place} would not run on a tool call`,
          'Check the context in isEnabled, and keep the guard on a controller',
        );
      const owner = level.constructor;
      if (hasGuards(owner)) refuse(owner.name);
      if (hasGuards(Object.getOwnPropertyDescriptor(level, method)?.value)) {
        refuse(`${owner.name}.${method}`);
      }
    }
  }
}

function hasGuards(target: unknown): boolean {
  return typeof target === 'function' && Reflect.hasOwnMetadata(GUARDS, target);
}
