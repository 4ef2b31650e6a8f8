import type { DiscoveryService } from '@nestjs/core';
import type { Class, HostOptions } from '../../core';
import { Problems } from '../../core';
import { prototypeOf, toolDeclarations } from '../../internal';
import type { ToolSource } from '../../internal';
import { refuseGuards } from './guards';
import { nestCore } from './nest';
import type { Wrapper } from './nest';
import { createAnew, resolveInScope } from './per-call';

/** An app's tools, in the form that a host takes. */
export interface Discovered extends Pick<HostOptions, 'resolve'> {
  sources: ToolSource[];
}

/** Finds the providers that have tools, in the order in which Nest scanned them. */
export function discoverTools(discovery: DiscoveryService, problems: Problems): Discovered {
  const sources = new Set<ToolSource>();
  const provided = new Set<object>();
  const makers = new Map<Class, (context: unknown) => Promise<object>>();

  for (const wrapper of discovery.getProviders().filter(({ isAlias }) => !isAlias)) {
    const source = sourceOf(wrapper);
    const prototype = source && prototypeOf(source);
    const tools = prototype ? toolDeclarations(prototype, problems) : [];
    if (!source || !prototype || tools.length === 0) continue;
    refuseGuards(prototype, tools, problems);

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
      makers.set(target, (context) => resolveInScope(wrapper, target, context));
    } else if (!wrapper.isNotMetatype && tools.some(({ isClassTool }) => isClassTool)) {
      makers.set(target, () => createAnew(wrapper));
    }
    sources.add(makers.has(target) ? target : source);
  }

  for (const { metatype } of discovery.getControllers()) {
    if (metatype && toolDeclarations(metatype.prototype as object, new Problems()).length > 0) {
      problems.add(metatype.name, 'a controller cannot have tools', 'Move them to a provider');
    }
  }
  return { sources: [...sources], resolve: (target, context) => makers.get(target)!(context) };
}

/** Whether a provider is a singleton that Nest has yet to construct. */
export function isStillToBeMade(wrapper: Wrapper): boolean {
  const comesReadyMade = !wrapper.metatype || wrapper.token === nestCore().ModuleRef;
  return !comesReadyMade && wrapper.initTime === undefined && !isScoped(wrapper);
}

function isScoped(wrapper: Wrapper): boolean {
  return wrapper.isTransient || !wrapper.isDependencyTreeStatic();
}

// A scoped provider has no instance yet. Its class stands in or, for a factory, its token.
function sourceOf(wrapper: Wrapper): ToolSource | undefined {
  if (isScoped(wrapper)) {
    const target = wrapper.isFactory ? wrapper.token : wrapper.metatype;
    return typeof target === 'function' ? target : undefined;
  }
  const instance: unknown = wrapper.instance;
  return typeof instance === 'object' && instance !== null ? instance : undefined;
}
