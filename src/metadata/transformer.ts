import { plainToInstance, TransformationType } from 'class-transformer';
import type { TransformFnParams, TransformMetadata, TypeMetadata } from 'class-transformer';
import { ignoreRejection, isRecord, isThenable } from '../core';
import { classesOf } from './records';
import { transformerBuild } from './transformer-build';
import type { TransformerBuild } from './transformer-build';
import { propertiesIn } from './transformer-stores';

/** A property's `@Type`. */
export type DeclaredType = TypeMetadata;

/** Applies a property's `@Transform`s. `object` is the one that the value was read from. */
export type Transformer = (value: unknown, object: object) => unknown;

/** What class-transformer's decorators say about one property, in one direction. */
export interface PropertyView {
  hidden: boolean;
  /** It has an `@Expose` for this direction. */
  exposed: boolean;
  /** The name from `@Expose({ name })`. */
  alias: string | undefined;
  type: DeclaredType | undefined;
  transform: Transformer | undefined;
  /** The functions behind `transform`, to tell when two classes share them. */
  transformFunctions: unknown[];
}

/** What class-transformer's decorators say about one class, in one direction. */
export interface ClassView {
  /** Undecorated properties are kept: no class-level `@Exclude()` is in force. */
  open: boolean;
  /** The decorated properties; the exposed ones first, in class-transformer's order. */
  properties: Map<string, PropertyView>;
}

/** Asks class-transformer's own executor, once, what it would do with each property of a class. */
export function classView(
  target: Function,
  towards: 'class' | 'plain',
  groups: readonly string[],
  build: TransformerBuild = transformerBuild(),
): ClassView {
  const { defaultMetadataStorage: storage, TransformOperationExecutor } = build;
  const direction =
    towards === 'plain' ? TransformationType.CLASS_TO_PLAIN : TransformationType.PLAIN_TO_CLASS;
  const classes = classesOf(target);

  // class-transformer forgets a class-level @Exclude() in subclasses, so it is passed down here.
  const strategy = classes.map((owner) => storage.getStrategy(owner)).findLast((s) => s !== 'none');
  const options = { strategy, groups: groups.length > 0 ? [...groups] : undefined };
  const executor = new TransformOperationExecutor(direction, options);

  const exposed = storage.getExposedProperties(target, direction);
  const excluded = storage.getExcludedProperties(target, direction);
  const decorated = new Set([
    ...exposed,
    ...classes.flatMap((owner) => propertiesIn(owner, build)),
  ]);
  const sample = Object.fromEntries([...decorated].map((key) => [key, true]));
  const kept = new Set(executor.getKeys(target, sample, false));

  const properties = new Map<string, PropertyView>();
  for (const key of decorated) {
    const expose = storage.findExposeMetadata(target, key)?.options;
    const isExposed = exposed.includes(key);
    const transforms = storage.findTransformMetadatas(target, key, direction);
    properties.set(key, {
      hidden:
        towards === 'plain'
          ? !kept.has(key)
          : // On input the executor lists renamed keys without asking whether they are excluded.
            excluded.includes(key) ||
            (isExposed ? !inGroups(expose?.groups, groups) : strategy === 'excludeAll'),
      exposed: isExposed,
      alias: isExposed || towards === 'plain' ? expose?.name : undefined,
      type: storage.findTypeMetadata(target, key),
      transformFunctions: transforms.map(({ transformFn }) => transformFn),
      transform:
        transforms.length > 0
          ? chain(transforms, { key, type: direction, options }, groups)
          : undefined,
    });
  }
  return { open: strategy !== 'excludeAll', properties };
}

/** The `@Type` that exactly this class gives a property. */
export function ownDeclaredType(target: Function, property: string): DeclaredType | undefined {
  const type = transformerBuild().defaultMetadataStorage.findTypeMetadata(target, property);
  return type?.target === target ? type : undefined;
}

/** The class that a `@Type` names for a property of `object`. */
export function classOfType(type: DeclaredType, object: object): unknown {
  const help = { newObject: {}, object, property: type.propertyName };
  const named: unknown = type.typeFunction ? type.typeFunction(help) : type.reflectedType;
  // Taken for "no class", it would skip that class's rules and exclusions.
  if (isThenable(ignoreRejection(named)) && typeof named !== 'function') {
    throw new TypeError(`The @Type of "${type.propertyName}" must give a class, not a promise.`);
  }
  return named;
}

/** Converts a JSON value as class-transformer does for a property with this `@Type`. */
export function convertByType(
  type: DeclaredType,
  value: unknown,
  object: object,
  groups: readonly string[],
): unknown {
  if (Array.isArray(value)) return value.map((item) => convertByType(type, item, object, groups));
  const { property = '', subTypes } = type.options?.discriminator ?? {};
  const tagged = subTypes?.find(({ name }) => isRecord(value) && value[property] === name);
  const target = (tagged?.value ?? classOfType(type, object)) as new () => object;
  return target === Object ? value : plainToInstance(target, value, { groups: [...groups] });
}

// Not the executor's own loop, where a promise from one transform is lost if the next one drops it.
function chain(
  transforms: TransformMetadata[],
  { key, type, options }: Omit<TransformFnParams, 'value' | 'obj'>,
  groups: readonly string[],
): Transformer {
  const active = transforms.filter((one) => inGroups(one.options?.groups, groups));
  return (value, obj) => {
    let result = value;
    for (const { transformFn } of active) {
      result = ignoreRejection(transformFn({ value: result, key, obj, type, options }));
    }
    return result;
  };
}

function inGroups(wanted: readonly string[] | undefined, groups: readonly string[]): boolean {
  return !wanted?.length || wanted.some((group) => groups.includes(group));
}
