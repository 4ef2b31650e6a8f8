import { isRecord } from '../../core';
import type { HostOptions, Problems } from '../../core';
import { toolDeclarations } from '../../metadata';
import { declaredEntry } from './declared-tool';
import type { RegisteredTool } from '../registered-tool';
import { instanceProviderOf } from './instance-provider';
import { isRunnableTool, runnableEntry } from './sdk-tool';

/** An instance, a class, one of the SDK's runnable tools, or any of these {@link prefixed}. */
export type ToolSource = object;

const PREFIXED = Symbol.for('toolhost.prefixed');

/** A source whose tools' names all start with `prefix`, so that one class can serve twice. */
export function prefixed(prefix: string, source: ToolSource): ToolSource {
  return { [PREFIXED]: { prefix, source } };
}

/** The tools of one source. `where` names the source in a message. */
export function entriesOf(
  source: unknown,
  where: string,
  resolve: HostOptions['resolve'],
  problems: Problems,
): RegisteredTool[] {
  if (Array.isArray(source)) {
    return source.flatMap((item, index) =>
      entriesOf(item, `${where}[${index}]`, resolve, problems),
    );
  }
  if (!isRecord(source) && typeof source !== 'function') {
    problems.add(
      where,
      `${String(source)} is not a source of tools`,
      'Pass an instance or a class, and look for a circular import',
    );
    return [];
  }
  if (Object.hasOwn(source, PREFIXED)) {
    const inner = (source as { [PREFIXED]: { prefix: string; source: unknown } })[PREFIXED];
    return entriesOf(inner.source, where, resolve, problems).map((entry) =>
      rename(entry, inner.prefix, problems),
    );
  }
  if (isRunnableTool(source)) return [runnableEntry(source)];

  const prototype = prototypeOf(source);
  const before = problems.size;
  const declarations = prototype ? toolDeclarations(prototype, problems) : [];
  if (!prototype || declarations.length === 0) {
    const name = prototype?.constructor.name ?? 'Object';
    if (problems.size === before)
      problems.add(
        `${where} (${name})`,
        'it has no tools',
        'Put @Tool on the class or on a method',
      );
    return [];
  }
  const instances = instanceProviderOf(source, prototype, resolve);
  return declarations.flatMap(
    (declaration) => declaredEntry(declaration, instances, problems) ?? [],
  );
}

/** Where a source's methods are. A proxy over an empty target shows its class only through `constructor`. */
export function prototypeOf(source: object): object | undefined {
  if (typeof source === 'function') return source.prototype as object | undefined;
  const prototype = Object.getPrototypeOf(source) as object | null;
  const isPlain = !prototype || Object.getPrototypeOf(prototype) === null;
  return isPlain ? (source.constructor?.prototype as object | undefined) : prototype;
}

function rename(entry: RegisteredTool, prefix: string, problems: Problems): RegisteredTool {
  const { definition } = entry;
  if (!definition.input_schema)
    problems.add(entry.where, "the API fixes this tool's name", 'Do not prefix it');
  return { ...entry, definition: { ...definition, name: prefix + definition.name } };
}
