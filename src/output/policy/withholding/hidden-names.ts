import { decoratedClasses, lineage } from '../../../metadata';
import { ClassShape } from './class-shape';
import { spellingOf } from './names';

const shapes = new WeakMap<Function, ClassShape>();
const shapesByName = new Map<string, Set<ClassShape>>();
const seen = new WeakSet<Function>();
let indexed = 0;

/** Indexes the classes that were loaded since the last call. The number it gives changes if any were. */
export function indexNewClasses(): number {
  const classes = decoratedClasses();
  for (; indexed < classes.length; indexed++) {
    const target = classes[indexed]!;
    const parents = lineage(target.prototype as object).slice(0, -1);
    for (const parent of parents) {
      const shape = indexedShape(parent.constructor);
      if (shape) shape.hasSubclasses = true;
    }
    indexedShape(target);
  }
  return indexed;
}

/** The classes that hide a property of this name, in any spelling, when no group is active. */
export function classesHiding(name: string): ReadonlySet<ClassShape> | undefined {
  return shapesByName.get(spellingOf(name));
}

function indexedShape(target: Function): ClassShape | undefined {
  if (seen.has(target)) return shapes.get(target);
  const shape = ClassShape.of(target);
  for (const name of shape?.spellingsOf(shape.hiddenWith([])) ?? [])
    shapesByName.set(name, (shapesByName.get(name) ?? new Set<ClassShape>()).add(shape!));
  if (shape) shapes.set(target, shape);
  seen.add(target);
  return shape;
}
