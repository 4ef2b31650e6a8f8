import { objectPlan } from './plan';
import type { ObjectPlan } from './plan';
import type { Species } from './species';

/** A step on the way from a species, through its declared classes, to their plan. */
interface Branch {
  plan?: ObjectPlan;
  next?: WeakMap<object, Branch>;
}

const RETURNS = {};

/** The plans for one set of groups, each worked out once. */
export class Plans {
  private readonly root: Branch = {};

  constructor(private readonly groups: readonly string[]) {}

  /** The plan for a species where it is also declared to be each of `declared`. */
  planOf(species: Species, declared: readonly Function[], dto: Function | undefined): ObjectPlan {
    let branch = descend(this.root, species);
    for (const target of declared) branch = descend(branch, target);
    if (dto) branch = descend(descend(branch, RETURNS), dto);
    return (branch.plan ??= objectPlan(species, declared, dto, this.groups));
  }
}

function descend(branch: Branch, key: object): Branch {
  branch.next ??= new WeakMap();
  let next = branch.next.get(key);
  if (!next) branch.next.set(key, (next = {}));
  return next;
}
