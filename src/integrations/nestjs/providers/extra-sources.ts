import { customSource, toolsOf } from '../../../internal';
import type { ToolSource } from '../../../internal';
import { METADATA } from '../nest';
import { reportIgnoredDecorators } from './ignored-decorators';

/** The module's `sources` option, as one source. */
export function extraSources(sources: unknown, hasGlobalGuards: boolean): ToolSource {
  return customSource((_, { host, problems }) =>
    toolsOf(Array.isArray(sources) ? sources : [], 'sources', {
      // Nest does not provide these, so a class among them is constructed as `new ToolHost` would.
      host: { ...host, resolve: undefined },
      problems,
      checkClass(prototype, tools) {
        if (!Reflect.hasMetadata(METADATA.path, prototype.constructor)) {
          return reportIgnoredDecorators(prototype, tools, hasGlobalGuards, problems);
        }
        problems.add(
          prototype.constructor.name,
          'it is a controller, and a call through sources would skip its middleware and guards',
          "Remove it from sources. A module's controllers are found anyway",
        );
      },
    }),
  );
}
