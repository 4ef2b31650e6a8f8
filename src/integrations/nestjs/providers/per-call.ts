import type { Type } from '@nestjs/common';
import type { ModuleRef } from '@nestjs/core';
import type { Class } from '../../../core';
import { prototypeOf } from '../../../internal';
import { nestCore } from '../nest';
import type { Wrapper } from '../nest';

/** A scoped provider's instance for one call, in a scope whose `REQUEST` is the call's context. */
export async function resolveInScope(
  wrapper: Wrapper,
  target: Class,
  context: unknown,
): Promise<object> {
  const moduleRef = moduleRefOf(wrapper);
  const contextId = nestCore().ContextIdFactory.create();
  moduleRef.registerRequestByContextId(context, contextId);
  const instance: object = await moduleRef.resolve(wrapper.token, contextId, { strict: true });
  // The tools were read from the token's class, so a subclass's own needsApproval would be missed.
  if (wrapper.isFactory && prototypeOf(instance) !== target.prototype) {
    throw new Error(`The scoped factory of ${target.name} must return exactly that class.`);
  }
  return instance;
}

/** A new instance of a provider that Nest holds as a singleton, with the same dependencies. */
export async function createAnew(wrapper: Wrapper): Promise<object> {
  const target = wrapper.metatype as Type<Record<string | symbol, unknown>>;
  const instance = await moduleRefOf(wrapper).create(target);
  // For a transient provider in a property, Nest 10's `create` injects an unconstructed placeholder.
  for (const { key, wrapper: injected } of wrapper.getPropertiesMetadata() ?? []) {
    if (injected?.isTransient && instance[key] === injected.instance) {
      const contextId = nestCore().ContextIdFactory.create();
      instance[key] = await moduleRefOf(injected).resolve(injected.token, contextId, {
        strict: true,
      });
    }
  }
  return instance;
}

// The provider's own module, which sees dependencies that are not exported.
function moduleRefOf({ host }: Wrapper): ModuleRef {
  return host!.getProviderByKey<ModuleRef>(nestCore().ModuleRef).instance;
}
