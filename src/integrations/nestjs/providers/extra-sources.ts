import { Problems } from '../../../core';
import { customSource, prototypeOf, toolDeclarations, toolsOf } from '../../../internal';
import type { ToolSource } from '../../../internal';
import { reportIgnoredDecorators } from './ignored-decorators';

/** The module's `sources` option, as one source. */
export function extraSources(sources: unknown, hasGlobalGuards: boolean): ToolSource {
  const list: unknown[] = Array.isArray(sources) ? sources : [];
  return customSource((_, build) => {
    for (const source of list.flat(Infinity)) {
      const prototype = prototypeOf(Object(source) as object);
      if (!prototype) continue;
      const tools = toolDeclarations(prototype, new Problems());
      reportIgnoredDecorators(prototype, tools, hasGlobalGuards, build.problems);
    }
    // Nest does not provide these, so a class among them is constructed as `new ToolHost` would.
    return toolsOf(list, 'sources', { ...build, host: { ...build.host, resolve: undefined } });
  });
}
