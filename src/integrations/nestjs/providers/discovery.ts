import type { DiscoveryService } from '@nestjs/core';
import { isObject } from '../../../core';
import type { Class, HostOptions, Problems } from '../../../core';
import { prototypeOf, toolDeclarations } from '../../../internal';
import type { ToolSource } from '../../../internal';
import { nestCore } from '../nest';
import type { Wrapper } from '../nest';
import { reportGuardMetadata, reportIgnoredDecorators } from './ignored-decorators';
import { createAnew, resolveInScope } from './per-call';

/** The providers' tools, in the form that a host takes. */
interface ProviderTools extends Pick<HostOptions, 'resolve'> {
  sources: ToolSource[];
  /** The prototypes of the classes that these tools come from. */
  provided: ReadonlySet<object>;
}

/** Finds the providers that have tools, in the order in which Nest scanned them. */
export function providerTools(
  discovery: DiscoveryService,
  hasGlobalGuards: boolean,
  problems: Problems,
): ProviderTools {
  const sources = new Set<ToolSource>();
  const provided = new Set<object>();
  const factories = new Map<Class, (context: unknown) => Promise<object>>();
  const controllers = new Set(
    discovery.getControllers().map(({ metatype }) => metatype as unknown),
  );

  for (const wrapper of discovery.getProviders().filter(({ isAlias }) => !isAlias)) {
    const source = sourceOf(wrapper);
    const prototype = source && prototypeOf(source);
    if (!source || !prototype) continue;
    // A controller may be listed as a provider too. Calling it directly would skip the app's guards.
    if (controllers.has(prototype.constructor)) continue;
    const tools = toolDeclarations(prototype, problems);
    if (tools.length === 0) continue;
    for (const tool of tools) {
      reportIgnoredDecorators(prototype, tool, problems);
      if (hasGlobalGuards && !tool.options.isEnabled)
        reportGuardMetadata(prototype, tool, problems);
    }

    // A value or a factory may hand out another provider's instance.
    if (sources.has(source) && typeof source === 'object') continue;
    if (provided.has(prototype)) {
      const fix = 'Provide it in one module, and export it';
      problems.add(prototype.constructor.name, 'it is provided twice', fix);
      continue;
    }
    provided.add(prototype);

    const target = prototype.constructor as Class;
    if (isScoped(wrapper)) {
      factories.set(target, (context) => resolveInScope(wrapper, target, context));
    } else if (!wrapper.isNotMetatype && tools.some(({ isClassTool }) => isClassTool)) {
      factories.set(target, () => createAnew(wrapper));
    }
    sources.add(factories.has(target) ? target : source);
  }
  return {
    sources: [...sources],
    provided,
    resolve: (target, context) => factories.get(target)!(context),
  };
}

/** Whether a provider is a singleton that Nest has yet to construct. */
export function isUnderConstruction(wrapper: Wrapper): boolean {
  const comesReadyMade = !wrapper.metatype || wrapper.token === nestCore().ModuleRef;
  return !comesReadyMade && wrapper.initTime === undefined && !isScoped(wrapper);
}

function isScoped(wrapper: Wrapper): boolean {
  return wrapper.isTransient || !wrapper.isDependencyTreeStatic();
}

// A scoped provider has no instance yet. Its tools are read from its class or, for a factory, its token.
function sourceOf(wrapper: Wrapper): ToolSource | undefined {
  if (isScoped(wrapper)) {
    const target = wrapper.isFactory ? wrapper.token : wrapper.metatype;
    return typeof target === 'function' ? target : undefined;
  }
  return isObject(wrapper.instance) ? wrapper.instance : undefined;
}
