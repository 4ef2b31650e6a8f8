// A route's body is parsed JSON, so none of its objects has a class. Where the instance that one was
// written from is known, its class decides, as it would have if a method had returned it.
import { hasAppClass, ormOf } from '../../libraries';
import { classInfoOf } from '../class-info';
import type { PolicyCache } from '../policy-cache';

const origins = new WeakMap<object, object>();

/** Records the instance that an object of parsed JSON was written from. */
export function setOrigin(json: object, instance: object): void {
  origins.set(json, instance);
}

/** What the class of an object's origin says of a key. Undefined if it hides it, or cannot say. */
export function verdictOfOrigin(
  json: object,
  key: string,
  policies: PolicyCache,
): 'exposed' | 'kept' | undefined {
  const origin = origins.get(json);
  // An ORM's record may take its rules from other classes than its own.
  if (!origin || ormOf(origin)) return undefined;
  const info = classInfoOf(origin);
  if (!hasAppClass(origin, info.realClass)) return undefined;
  const { decorated, renamed, open } = policies.policyOf(info, [], undefined);
  const property = renamed.get(key) ?? decorated.get(key);
  if (property?.isExposed) return 'exposed';
  const isKept = property === undefined ? open : property !== null;
  return isKept && Object.hasOwn(origin, key) ? 'kept' : undefined;
}
