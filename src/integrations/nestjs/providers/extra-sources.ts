import { customSource, toolsOf } from '../../../internal';
import type { ToolDeclaration, ToolSource } from '../../../internal';
import { METADATA } from '../nest';
import { reportGuardMetadata, reportIgnoredDecorators } from './ignored-decorators';

/** The module's `sources` option, as one source. `provided` has the providers' prototypes. */
export function extraSources(
  sources: unknown,
  provided: ReadonlySet<object>,
  hasGlobalGuards: boolean,
): ToolSource {
  return customSource((_, { host, problems }) => {
    const declared: [prototype: object, tool: ToolDeclaration][] = [];
    const tools = toolsOf(Array.isArray(sources) ? sources : [], 'sources', {
      // Nest does not provide these, so a class among them is constructed as `new ToolHost` would.
      host: { ...host, resolve: undefined },
      problems,
      checkClass(prototype, declarations) {
        const { name } = prototype.constructor;
        if (Reflect.hasMetadata(METADATA.path, prototype.constructor)) {
          problems.add(
            name,
            'it is a controller, and a call through sources would skip its middleware and guards',
            "Remove it from sources. A module's controllers are found anyway",
          );
        } else if (provided.has(prototype)) {
          problems.add(
            name,
            "it is a provider and is also in sources, so the provider's copy of its tools would skip what configured() adds",
            'Remove it from sources and set the options in @Tool({ … }), or remove it from providers',
          );
        } else {
          for (const tool of declarations) {
            reportIgnoredDecorators(prototype, tool, problems);
            declared.push([prototype, tool]);
          }
        }
      },
    });

    // Only now is it known which tools `configured` has dropped, or has given an `isEnabled`.
    for (const [prototype, tool] of declared) {
      const copies = tools.filter(({ where }) => where === tool.where);
      if (hasGlobalGuards && copies.some(({ options }) => !options.isEnabled))
        reportGuardMetadata(prototype, tool, problems);
    }
    return tools;
  });
}
