import { graphqlFieldNames } from './graphql';
import { ownColumns } from './orm-columns';
import { classesOf, findDescriptor, lineage, ownRecord } from './records';
import { ownApiPropertyNames } from './swagger';
import { buildsFor, propertiesIn } from './transformer-stores';
import { ownValidatorEntries } from './validator';

const reflected = new WeakMap<object, string[]>();

/**
 * The properties of a class and its parents that have a decorator of any library, getters and methods
 * aside. Each comes with the other names that a copy or a row may have it under.
 */
export function knownProperties(target: Function): Map<string, string[]> {
  const prototype = target.prototype as object;
  const builds = buildsFor(target);
  const columns = new Map(classesOf(target).flatMap(ownColumns));
  const decorated = lineage(prototype).flatMap((level) => [
    ...builds.flatMap((build) => propertiesIn(level.constructor, build)),
    ...ownValidatorEntries(level.constructor).map((entry) => entry.propertyName),
    ...(ownRecord(level)?.fields.keys() ?? []),
    ...ownApiPropertyNames(level),
    ...graphqlFieldNames(level.constructor),
    ...reflectedProperties(level),
  ]);
  const stored = decorated.filter((key) => typeof key === 'string' && isStored(prototype, key));
  return new Map(
    [...stored, ...columns.keys()].map((key) => {
      const aliases = builds.map(
        (build) => build.defaultMetadataStorage.findExposeMetadata(target, key)?.options?.name,
      );
      return [key, [...aliases, columns.get(key)?.name].filter((name) => name !== undefined)];
    }),
  );
}

/** The properties that an ORM leaves out of the JSON of a class's entities. */
export function hiddenColumns(target: Function): string[] {
  const columns = new Map(classesOf(target).flatMap(ownColumns));
  return [...columns].filter(([, { isHidden }]) => isHidden).map(([key]) => key);
}

// Any decorator makes the compiler record its property's type, but those records cannot be listed.
// So each word of the class's source is tried, which has the fields when the target is ES2022 or later.
function reflectedProperties(prototype: object): string[] {
  let properties = reflected.get(prototype);
  if (!properties) {
    const words = new Set(Function.prototype.toString.call(prototype.constructor).match(/[\w$]+/g));
    properties = [...words].filter((word) =>
      Reflect.hasOwnMetadata('design:type', prototype, word),
    );
    reflected.set(prototype, properties);
  }
  return properties;
}

// A getter that is written in a class is named `get x`. Those that an ORM adds stand for stored values.
function isStored(prototype: object, key: string): boolean {
  const member = findDescriptor(prototype, key);
  return typeof member?.value !== 'function' && member?.get?.name !== `get ${key}`;
}
