import { Exclude, TransformationType } from 'class-transformer';
import type { ClassTransformOptions } from 'class-transformer';
import type { MetadataStorage } from 'class-transformer/types/MetadataStorage';
import { ToolDefinitionError } from '../core';

/** The part of class-transformer's executor that chooses the keys. */
interface Executor {
  getKeys(target: Function, object: object, isMap: false): string[];
}

/** One of class-transformer's builds. Each has a store of its own. */
export interface TransformerBuild {
  defaultMetadataStorage: MetadataStorage;
  TransformOperationExecutor: new (
    direction: TransformationType,
    options: ClassTransformOptions,
  ) => Executor;
}

// Bundlers follow only literal paths, and Node must never load the module builds.
const BUILDS: (() => TransformerBuild)[] = [
  () => ({
    ...require('class-transformer/cjs/storage.js'),
    ...require('class-transformer/cjs/TransformOperationExecutor.js'),
  }),
  () => ({
    ...require('class-transformer/esm5/storage.js'),
    ...require('class-transformer/esm5/TransformOperationExecutor.js'),
  }),
];

let found: TransformerBuild | undefined;

/** The build that the app's decorators write to. Throws if there is none: `@Exclude` would do nothing. */
export function transformerBuild(): TransformerBuild {
  return (found ??= findBuild());
}

function findBuild(): TransformerBuild {
  class Probe {}
  // The class stays in the store, where an ordinary name would be withheld from the app's rows.
  Exclude()(Probe.prototype, 'toolhostProbe');
  for (const load of BUILDS) {
    try {
      const build = load();
      if (build.defaultMetadataStorage.findExcludeMetadata(Probe, 'toolhostProbe')) return build;
    } catch {
      // A build that cannot load here is not the app's.
    }
  }
  throw new ToolDefinitionError([
    "class-transformer: its metadata cannot be seen, so @Exclude would hide nothing. Have the bundler resolve it by its 'module' or 'main' field, or leave it external.",
  ]);
}
