import type { ClassShape, KeyScope } from './class-shape';
import { isErrorCopy, isQuotingField } from './error-copies';
import { classesHiding, indexNewClasses } from './hidden-names';
import { credentialPattern } from './names';

/** A class that an object looks like a copy of, and the hidden property that a key stands for. */
export interface Hider {
  target: Function;
  property: string;
}

/** Why the value under a key is to be withheld. */
export interface Guess {
  hiddenBy?: Hider;
  /** The object is a copy of a library's error, and the key is one that quotes values. */
  isOfError?: boolean;
  /** The key is the name of a credential, and text that matches is one. */
  credential?: { name: string; pattern: RegExp };
}

/** All that an object's keys say of one of them. The object itself may rule out some of the classes. */
interface Candidates extends Pick<Guess, 'credential' | 'isOfError'> {
  hiddenBy: Hider[];
}

/** The guesses for the keys of one object. */
export type GuessesByKey = ReadonlyMap<string, Candidates>;

/** A name that a class or an error hides, the name of a credential (which a class may hide too), or neither. */
type Suspicion = 'hidden' | 'credential' | 'none';

/** A step on the way through an object's keys to its guesses. */
interface Branch {
  next?: Map<string, Branch>;
  guesses?: GuessesByKey;
}

// Keys may be data, so what is remembered of them is bounded.
const MAX_REMEMBERED = 10_000;
const MAX_KEY_CHARS = 200;
const MAX_SHAPE_KEYS = 500;

/**
 * What the default rules make of an object's keys, for one set of groups. An answer depends only on
 * the keys and on the classes that are loaded, so it is remembered until another class is.
 */
export class Guesses {
  private classCount = -1;
  private readonly suspects = new Map<string, Suspicion>();
  private byShape: Branch = {};
  private branches = 0;
  private readonly hidden = new WeakMap<ClassShape, ReadonlySet<string>>();

  constructor(private readonly groups: readonly string[]) {}

  /** Takes in the classes that have been loaded since the last result. */
  refresh(): void {
    const classCount = indexNewClasses();
    if (classCount === this.classCount) return;
    this.classCount = classCount;
    this.suspects.clear();
    this.forgetShapes();
  }

  /** What a key could be withheld as, in any object. For most keys this is all that is asked. */
  suspicionOf(key: string): Suspicion {
    let suspicion = this.suspects.get(key);
    if (suspicion === undefined) {
      if (key.length > MAX_KEY_CHARS) return 'none';
      const names = readingsOf(key).map(({ name }) => name);
      if (names.some(credentialPattern)) suspicion = 'credential';
      else suspicion = names.some(classesHiding) || isQuotingField(key) ? 'hidden' : 'none';
      if (this.suspects.size >= MAX_REMEMBERED) this.suspects.clear();
      this.suspects.set(key, suspicion);
    }
    return suspicion;
  }

  /** The guesses for an object that has these keys. */
  of(keys: readonly string[]): GuessesByKey {
    if (keys.length > MAX_SHAPE_KEYS) return this.workOut(keys);
    if (this.branches > MAX_REMEMBERED) this.forgetShapes();
    let branch = this.byShape;
    for (const key of keys) {
      if (key.length > MAX_KEY_CHARS) return this.workOut(keys);
      let next = (branch.next ??= new Map<string, Branch>()).get(key);
      if (!next) {
        branch.next.set(key, (next = {}));
        this.branches += 1;
      }
      branch = next;
    }
    return (branch.guesses ??= this.workOut(keys));
  }

  private workOut(keys: readonly string[]): GuessesByKey {
    const parts = new Parts(keys);
    const suspects = keys.filter((key) => this.suspicionOf(key) !== 'none');
    return new Map(suspects.map((key) => [key, this.guess(key, parts)]));
  }

  private forgetShapes(): void {
    this.byShape = {};
    this.branches = 0;
  }

  private guess(key: string, parts: Parts): Candidates {
    const guess: Candidates = {
      hiddenBy: [],
      isOfError: isQuotingField(key) && isErrorCopy(parts.under('')),
    };
    for (const { prefix, name } of readingsOf(key)) {
      const pattern = credentialPattern(name);
      const shapes = classesHiding(name);
      if (!pattern && !shapes) continue;
      const keys = parts.under(prefix);
      // `user_password` is a table's column beside `user_id`, which `has_password` is not.
      const mayBeChance = prefix.endsWith('_');
      if (pattern && (!mayBeChance || keys.includes('id'))) guess.credential ??= { name, pattern };
      const scope = mayBeChance ? parts.scopeOf(prefix) : 'object';
      for (const shape of shapes ?? []) {
        const property = shape.propertyOf(name)!;
        if (shape.claims(name, keys, scope) && this.hiddenIn(shape).has(property))
          guess.hiddenBy.push({ target: shape.target, property });
      }
    }
    return guess;
  }

  private hiddenIn(shape: ClassShape): ReadonlySet<string> {
    let hidden = this.hidden.get(shape);
    if (!hidden) this.hidden.set(shape, (hidden = shape.hiddenWith(this.groups)));
    return hidden;
  }
}

/** An object's keys by prefix, since one joined row holds the columns of several tables. */
class Parts {
  private byPrefix: Map<string, string[]> | undefined;

  constructor(private readonly keys: readonly string[]) {}

  scopeOf(prefix: string): KeyScope {
    const { length } = this.keys;
    return length > 1 && this.under(prefix).length === length ? 'prefix of all' : 'prefix of some';
  }

  /** The keys that have a prefix, without it. */
  under(prefix: string): readonly string[] {
    if (prefix === '') return this.keys;
    if (!this.byPrefix) {
      this.byPrefix = new Map();
      for (const reading of this.keys.flatMap(readingsOf)) {
        const names = this.byPrefix.get(reading.prefix) ?? [];
        names.push(reading.name);
        this.byPrefix.set(reading.prefix, names);
      }
    }
    return this.byPrefix.get(prefix)!;
  }
}

/** A key as it is, and as a column after a table's alias: Sequelize's `user.ssn`, TypeORM's `user_ssn`. */
function readingsOf(key: string): { prefix: string; name: string }[] {
  const separators = key.length > MAX_KEY_CHARS ? [] : key.matchAll(/(?<=[^_])[._](?=.)/g);
  return [0, ...Array.from(separators, ({ index }) => index + 1)].map((at) => ({
    prefix: key.slice(0, at),
    name: key.slice(at),
  }));
}
