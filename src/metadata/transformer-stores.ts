import { lineage } from './records';
import { transformerBuild } from './transformer-build';
import type { TransformerBuild } from './transformer-build';

/** A class that has decorators of class-transformer. */
export interface TransformerClass {
  target: Function;
  /** The decorated properties, with the inherited ones. */
  properties: string[];
  /** Those with `@Exclude`. Undefined stands for one on the class. */
  excluded: (string | undefined)[];
}

type Store = Map<unknown, Map<string | undefined, unknown>>;
const EXCLUSIONS = '_excludeMetadatas';
const STORES = ['_exposeMetadatas', EXCLUSIONS, '_typeMetadatas', '_transformMetadatas'];
const STORAGE_FILE = /[\\/]class-transformer[\\/](cjs[\\/])?storage\.js$/;
const otherBuildsByClass = new WeakMap<Function, TransformerBuild[]>();

/** The properties that exactly this class decorates in one build's store. */
export function propertiesIn(build: TransformerBuild, target: unknown): string[] {
  return STORES.flatMap((name) => [...(storeOf(build, name).get(target)?.keys() ?? [])]).filter(
    (key) => typeof key === 'string',
  );
}

/** The other installed copies of class-transformer that have decorated a class or its ancestors. */
export function otherBuildsFor(target: Function): TransformerBuild[] {
  let builds = otherBuildsByClass.get(target);
  if (!builds) {
    const classes = ancestry(target);
    builds = otherBuilds().filter((build) =>
      STORES.some((name) => classes.some((owner) => storeOf(build, name).has(owner))),
    );
    otherBuildsByClass.set(target, builds);
  }
  return builds;
}

/** Each class that any loaded copy of class-transformer has decorated. */
export function transformerClasses(): TransformerClass[] {
  return [transformerBuild(), ...otherBuilds()].flatMap((build) =>
    [...new Set(STORES.flatMap((name) => [...storeOf(build, name).keys()]))]
      .filter((target) => typeof target === 'function')
      .map((target) => ({
        target,
        properties: ancestry(target).flatMap((owner) => propertiesIn(build, owner)),
        excluded: ancestry(target).flatMap((owner) => [
          ...(storeOf(build, EXCLUSIONS).get(owner)?.keys() ?? []),
        ]),
      })),
  );
}

// Each copy has a store of its own, and nothing on a class says which one decorated it. Node's
// module cache lists the copies that are loaded. A bundle has no such list.
function otherBuilds(): TransformerBuild[] {
  const modules = require.cache ?? {};
  return Object.keys(modules)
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
}

function storeOf({ defaultMetadataStorage }: TransformerBuild, name: string): Store {
  return (defaultMetadataStorage as unknown as Record<string, Store>)[name] ?? new Map();
}

function ancestry(target: Function): unknown[] {
  return lineage(target.prototype as object).map((level) => level.constructor);
}
