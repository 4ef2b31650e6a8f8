import { types } from 'node:util';
import { objectPlan } from './plan';
import type { ObjectPlan } from './plan';

/** The kinds of object that are each written in their own way. */
export type ObjectKind =
  'date' | 'map' | 'set' | 'iterator' | 'error' | 'bytes' | 'boxed' | 'pattern' | 'other';

interface Branch {
  plan?: ObjectPlan;
  byClass?: WeakMap<object, Branch>;
}

/** What is known of the objects that share one prototype. */
export interface Species extends Branch {
  kind: ObjectKind;
  prototype: object | null;
  realClass: Function | undefined;
}

const NO_PROTOTYPE = {};
const RETURNS = {};

/** The plans for one set of groups, each worked out once. */
export class Plans {
  private readonly known = new WeakMap<object, Species>();

  constructor(private readonly groups: readonly string[]) {}

  /** By the prototype, never by `value.constructor`, which may be data. */
  speciesOf(value: object): Species {
    const prototype = Object.getPrototypeOf(value) as object | null;
    let species = this.known.get(prototype ?? NO_PROTOTYPE);
    if (!species) {
      const owner: unknown = prototype?.constructor;
      const realClass = typeof owner === 'function' && owner.prototype ? owner : undefined;
      species = { kind: kindOf(value), prototype, realClass };
      this.known.set(prototype ?? NO_PROTOTYPE, species);
    }
    return species;
  }

  /** The plan for a species where it is also declared to be each of `declared`. */
  planOf(species: Species, declared: readonly Function[], dto: Function | undefined): ObjectPlan {
    let branch: Branch = species;
    for (const target of declared) branch = descend(branch, target);
    if (dto) branch = descend(descend(branch, RETURNS), dto);
    if (!branch.plan) {
      const classes = new Set(
        [species.realClass, ...declared, dto].filter((one) => one !== undefined),
      );
      branch.plan = objectPlan(species.prototype, [...classes], dto, this.groups);
    }
    return branch.plan;
  }
}

function descend(branch: Branch, key: object): Branch {
  branch.byClass ??= new WeakMap();
  let next = branch.byClass.get(key);
  if (!next) branch.byClass.set(key, (next = {}));
  return next;
}

// `instanceof` sees through proxies, and `types` across realms such as jest's sandbox.
function kindOf(value: object): ObjectKind {
  if (value instanceof Date || types.isDate(value)) return 'date';
  if (value instanceof Map || types.isMap(value)) return 'map';
  if (value instanceof Set || types.isSet(value)) return 'set';
  if (value instanceof Error || types.isNativeError(value)) return 'error';
  if (Object.prototype.toString.call(value) === '[object DOMException]') return 'error';
  if (ArrayBuffer.isView(value) || types.isAnyArrayBuffer(value)) {
    const isNumbers = types.isTypedArray(value) && !types.isUint8Array(value);
    return isNumbers ? 'iterator' : 'bytes';
  }
  if (types.isBoxedPrimitive(value)) return 'boxed';
  if (types.isRegExp(value)) return 'pattern';
  const prototype = Object.getPrototypeOf(value) as object | null;
  return prototype && Symbol.iterator in prototype && 'next' in prototype ? 'iterator' : 'other';
}
