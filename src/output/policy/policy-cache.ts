import { classPolicy } from './class-policy';
import type { ClassPolicy } from './class-policy';
import type { ClassInfo } from './class-info';
import type { AllowList } from './returns';
import { Guesses } from './withholding/guesses';

/** A step on the way from a real class, through its declared classes, to their policy. */
interface Branch {
  policy?: ClassPolicy;
  next?: WeakMap<object, Branch>;
}

const RETURNS = {};

/** The policies for one set of groups, each worked out once. */
export class PolicyCache {
  private readonly root: Branch = {};

  readonly guesses: Guesses;

  /** `warnOnce` tells the developer of a withheld value, once for all sets of groups. */
  constructor(
    private readonly groups: readonly string[],
    readonly warnOnce: (message: string) => void,
  ) {
    this.guesses = new Guesses(groups);
  }

  /** The policy for a class where it is also declared to be each of `declared`. */
  policyOf(info: ClassInfo, declared: readonly Function[], dto: Function | undefined): ClassPolicy {
    let branch = descend(this.root, info);
    for (const target of declared) branch = descend(branch, target);
    if (dto) branch = descend(descend(branch, RETURNS), dto);
    return (branch.policy ??= classPolicy(info, declared, dto, this.groups));
  }

  /** Whether the app has said what to send of a class's objects, by decorators or by `returns`. */
  isDescribed(info: ClassInfo, allowList: AllowList): boolean {
    return allowList !== undefined || this.policyOf(info, [], undefined).isDecorated;
  }
}

function descend(branch: Branch, key: object): Branch {
  branch.next ??= new WeakMap();
  let next = branch.next.get(key);
  if (!next) branch.next.set(key, (next = {}));
  return next;
}
