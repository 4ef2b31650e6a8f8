import type { Awaitable, Class, HostOptions, Problems } from '../../core';
import { messageOf } from '../../core';
import { lineage } from '../../metadata';

type Provider = (context: unknown) => Awaitable<object>;

const TAKES_ARGUMENTS = 'its constructor takes arguments';

/** The class behind a source that is an instance or a class, and how to get an instance of it. */
export class InstanceProvider {
  readonly target: Function;
  /** Instances come from the host's `resolve`. */
  readonly isResolved: boolean;
  private instance: object | undefined;

  constructor(
    private readonly source: object,
    readonly prototype: object,
    private readonly resolve: HostOptions['resolve'],
    private readonly problems: Problems,
  ) {
    this.target = prototype.constructor;
    this.isResolved = typeof source === 'function' && resolve !== undefined;
  }

  /** Gives the instance whose methods are tools. */
  shared(): Provider {
    const { source, target, resolve, problems } = this;
    if (typeof source !== 'function') return () => source;
    if (resolve) return (context) => resolve(source as Class, context);
    const fix = 'Pass an instance, or give the host a resolve option';
    try {
      if (target.length === 0) this.instance ??= new (source as new () => object)();
      if (!this.instance || lacksInheritedArguments(this.instance))
        problems.add(target.name, TAKES_ARGUMENTS, fix);
    } catch (error) {
      problems.add(target.name, `new ${target.name}() throws (${messageOf(error)})`, fix);
    }
    return () => this.instance!;
  }

  /** Gives a new instance for each call of a class tool. */
  fresh(): Provider {
    const { source, target, resolve, problems } = this;
    if (typeof source !== 'function') {
      const what = 'a class tool is filled anew for each call';
      problems.add(target.name, what, 'Pass the class, not an instance');
    }
    if (resolve) return unshared(target, (context) => resolve(source as Class, context));
    if (target.length > 0)
      problems.add(target.name, TAKES_ARGUMENTS, 'Give the host a resolve option');
    return () => new (source as new () => object)();
  }
}

// A subclass with no constructor of its own has a length of 0, and leaves its parent's fields unset.
// The compiler's own constructors call `super(...args)`, so any other `super(` is the author's.
function lacksInheritedArguments(instance: object): boolean {
  const nearest = lineage(Object.getPrototypeOf(instance) as object)
    .map((level) => level.constructor)
    .findLast((target) => target.length > 0 || /\bsuper\((?!\s*\.\.\.)/.test(String(target)));
  return nearest !== undefined && nearest.length > 0 && Object.values(instance).includes(undefined);
}

// One instance for two calls would mix their inputs, and those of two users.
function unshared(target: Function, provide: Provider): Provider {
  const used = new WeakSet<object>();
  return async (context) => {
    const instance = await provide(context);
    if (used.has(instance))
      throw new Error(`resolve must give a new ${target.name} for each call.`);
    used.add(instance);
    return instance;
  };
}
