import { findDescriptor, recordOn } from '../src/metadata';
import type { ClassRecord } from '../src/metadata';

/** Where a decorator was put, whether it was called the legacy way or the standard way. */
export interface Site {
  kind: 'class' | 'method' | 'field' | 'argument' | 'inherited' | 'other';
  key: string;
  /** The argument's position. */
  index: number;
  record: ClassRecord;
  /** The class, which only legacy decorators are given. */
  owner?: Function;
}

/** Reads a decorator's arguments. Members that a host cannot call are of kind `other`. */
export function siteOf([target, key, detail]: unknown[]): Site {
  if (typeof key === 'object' && key !== null) return standardSite(key as DecoratorContext);

  const isStatic = typeof target === 'function';
  const owner = isStatic ? target : (target as object).constructor;
  const site = {
    key: String((key as string | symbol | undefined) ?? 'constructor'),
    index: typeof detail === 'number' ? detail : -1,
    record: recordOn(owner.prototype as object),
    owner,
  };
  if (key === undefined && detail === undefined) return { ...site, kind: 'class' };
  if (isStatic || typeof key !== 'string') return { ...site, kind: 'other' };
  if (typeof detail === 'number') return { ...site, kind: 'argument' };
  // Another decorator may have turned a method into a getter, but the prototype still has the original.
  const member = Object.getOwnPropertyDescriptor(target, key);
  if (typeof member?.value === 'function') return { ...site, kind: 'method' };
  if (!member && typeof findDescriptor(target as object, key)?.value === 'function')
    return { ...site, kind: 'inherited' };
  return { ...site, kind: member?.get && !member.set ? 'other' : 'field' };
}

/** Records a misused decorator. It is reported with all other problems when a host is built. */
export function misuse(site: Site, what: string, fix: string): void {
  site.record.misuses.push({ member: site.key, what, fix });
}

function standardSite(context: DecoratorContext): Site {
  const site = { key: String(context.name), index: -1, record: recordOn(context.metadata) };
  if (context.kind === 'class') return { ...site, kind: 'class' };
  if (context.static || context.private || typeof context.name !== 'string') {
    return { ...site, kind: 'other' };
  }
  if (context.kind === 'method') return { ...site, kind: 'method' };
  return { ...site, kind: context.kind === 'getter' ? 'other' : 'field' };
}
