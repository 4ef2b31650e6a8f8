import {
  buildsFor,
  classView,
  hiddenColumns,
  knownProperties,
  transformerDecorators,
} from '../../../metadata';
import { loadedKeyOf } from '../../libraries';
import { isEveryday, spellingOf } from './names';

/** How many more of a class's properties an object must have to be taken for a copy. */
const ENOUGH_OTHERS = 2;
const FOREIGN_KEY = /[a-z](Id|_id)$/;

/**
 * Which of an object's keys are compared: all of them, or those after a prefix such as `user_`. A
 * prefix may be a table's alias or mere chance, and is more likely an alias if every key has it.
 */
export type KeyScope = 'object' | 'prefix of all' | 'prefix of some';

/** What a class that hides something knows, for telling its copies and rows by their keys. */
export class ClassShape {
  /** Other classes inherit from it, and have shapes of their own. */
  hasSubclasses = false;
  /** The property for each key that a copy of an instance, or of its JSON, may have. */
  private readonly byKey = new Map<string, string>();
  /** The same for a database row. */
  private readonly bySpelling = new Map<string, string>();
  private readonly properties: string[];

  private constructor(readonly target: Function) {
    const known = knownProperties(target);
    this.properties = [...known.keys()];
    // A property's own name is set last, so that it wins over another's alias.
    const keys = [
      ...[...known].flatMap(([property, names]) =>
        [loadedKeyOf(property), ...names].map((name) => [name, property] as const),
      ),
      ...this.properties.map((property) => [property, property] as const),
    ];
    for (const [key, property] of keys) {
      this.byKey.set(key, property);
      this.bySpelling.set(spellingOf(key), property);
    }
  }

  /** The shape of a class. Undefined if nothing on it could hide a property. */
  static of(target: Function): ClassShape | undefined {
    const mayHide = transformerDecorators(target) || hiddenColumns(target).length > 0;
    return mayHide ? new ClassShape(target) : undefined;
  }

  /** The properties that it hides when these groups are active. */
  hiddenWith(groups: readonly string[]): Set<string> {
    const views = buildsFor(this.target).map((one) => classView(this.target, 'plain', groups, one));
    const hidden = this.properties.filter((property) =>
      views.some((view) => view.properties.get(property)?.hidden ?? !view.open),
    );
    return new Set([...hidden, ...hiddenColumns(this.target)]);
  }

  /** Every spelling of these properties. */
  spellingsOf(properties: ReadonlySet<string>): string[] {
    return [...this.byKey].filter(([, one]) => properties.has(one)).map(([key]) => spellingOf(key));
  }

  /** The property that a key stands for, if the class knows it. */
  propertyOf(key: string): string | undefined {
    return this.byKey.get(key) ?? this.bySpelling.get(spellingOf(key));
  }

  /** Whether an object with these keys is taken to hold this class's `key`. */
  claims(key: string, keys: readonly string[], scope: KeyScope): boolean {
    const property = this.propertyOf(key)!;
    const others = new Set(keys.flatMap((one) => this.propertyOf(one) ?? []));
    others.delete(property);
    const unknown = keys.filter((one) => this.propertyOf(one) === undefined);
    const hasEnough = others.size >= ENOUGH_OTHERS;
    if (!isEveryday(property)) {
      if (hasEnough) return true;
      if (scope === 'prefix of some') return false;
      const knowsLittle = this.properties.length - 1 < ENOUGH_OTHERS;
      return unknown.length === 0 || (scope === 'object' && knowsLittle);
    }
    if (!hasEnough) return false;
    if (unknown.length === 0) return true;
    // Most services' JSON has `created_at`, so another spelling counts only in a row of this table.
    // That has a column for each relation, which the class may know only by the relation's name.
    const isAsDeclared = scope === 'object' && this.byKey.has(key);
    if (!isAsDeclared && !unknown.every((one) => FOREIGN_KEY.test(one))) return false;
    return this.isCopyWithAdditions(others, unknown.length);
  }

  /** Tells a copy that the app added to from a row of another table, which shares a few names. */
  private isCopyWithAdditions(others: ReadonlySet<string>, added: number): boolean {
    const shared = others.size + 1;
    // All rows have what a base class has, so there the subclasses decide.
    if ([...others].every(isEveryday))
      return shared === this.properties.length && !this.hasSubclasses;
    return shared >= added || shared > this.properties.length / 2;
  }
}
