import { classesOf } from './records';
import { transformerBuild } from './transformer-build';
import type { TransformerBuild } from './transformer-build';

/** What any copy of class-transformer has recorded of a class and its parents. */
export interface TransformerDecorators {
  target: Function;
  /** The decorated properties. */
  properties: string[];
  /** Those with `@Exclude`. Undefined stands for one on the class. */
  excluded: (string | undefined)[];
}

type Store = Map<unknown, Map<string | undefined, unknown>>;
const EXCLUSIONS = '_excludeMetadatas';
const STORES = ['_exposeMetadatas', EXCLUSIONS, '_typeMetadatas', '_transformMetadatas'];
const STORAGE_FILE = /[\\/]class-transformer[\\/](cjs[\\/])?storage\.js$/;
const lookedFor = new WeakSet<Function>();
let otherBuilds: TransformerBuild[] = [];

/** The properties that exactly this class decorates in one build's store: by default, the app's. */
export function propertiesIn(target: unknown, build = transformerBuild()): string[] {
  return storesOf(build)
    .flatMap((store) => [...(store.get(target)?.keys() ?? [])])
    .filter((key) => typeof key === 'string');
}

/**
 * Looks for the copies of class-transformer, and gives them all. Each has a store of its own, and
 * nothing on a class says which one decorated it. Node's module cache lists the copies that are
 * loaded. A bundle has no such list.
 */
export function loadedBuilds(): TransformerBuild[] {
  const modules = require.cache ?? {};
  otherBuilds = Object.keys(modules)
    .filter((file) => STORAGE_FILE.test(file))
    .map((file): TransformerBuild => ({
      ...modules[file]?.exports,
      ...modules[file.replace(/storage\.js$/, 'TransformOperationExecutor.js')]?.exports,
    }))
    .filter(
      (build) =>
        build.TransformOperationExecutor !== undefined &&
        build.defaultMetadataStorage !== transformerBuild().defaultMetadataStorage,
    );
  return [transformerBuild(), ...otherBuilds];
}

/** The app's build, and each other one found so far that has decorated a class or its ancestors. */
export function buildsFor(target: Function): TransformerBuild[] {
  return [transformerBuild(), ...otherBuilds.filter((build) => hasDecorated(build, target))];
}

/** The same, after looking for new copies the first time that a class is asked about. */
export function findBuildsFor(target: Function): TransformerBuild[] {
  if (!lookedFor.has(target)) loadedBuilds();
  lookedFor.add(target);
  return buildsFor(target);
}

/** A class's decorators of class-transformer. Undefined if it has none and inherits none. */
export function transformerDecorators(target: Function): TransformerDecorators | undefined {
  const builds = buildsFor(target).filter((build) => hasDecorated(build, target));
  if (builds.length === 0) return undefined;
  const owners = classesOf(target);
  return {
    target,
    properties: builds.flatMap((build) => owners.flatMap((owner) => propertiesIn(owner, build))),
    excluded: builds.flatMap((build) =>
      owners.flatMap((owner) => [...(storeOf(build, EXCLUSIONS).get(owner)?.keys() ?? [])]),
    ),
  };
}

/** A build's stores, each of which holds one decorator's entries by class. */
export function storesOf(build: TransformerBuild): Store[] {
  return STORES.map((name) => storeOf(build, name));
}

function hasDecorated(build: TransformerBuild, target: Function): boolean {
  return classesOf(target).some((owner) => storesOf(build).some((store) => store.has(owner)));
}

function storeOf({ defaultMetadataStorage }: TransformerBuild, name: string): Store {
  return (defaultMetadataStorage as unknown as Record<string, Store>)[name] ?? new Map();
}
