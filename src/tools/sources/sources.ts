import { isPlain, isRecord, isThenable } from '../../core';
import type { HostOptions, Problems } from '../../core';
import { toolDeclarations } from '../../metadata';
import type { ToolDeclaration } from '../../metadata';
import { checkStrayOptions } from './configurable';
import { declaredTool } from './declared-tool';
import type { RegisteredTool } from '../registered-tool';
import { InstanceProvider } from './instance-provider';
import { isRunnableTool, sharedSdkTool } from './sdk-tool';

/** An instance, a class, an SDK tool, an MCP server's tools, or a wrapper such as {@link prefixed}. */
export type ToolSource = object;

/** What a source is given to list its tools when a host is built. */
export interface BuildContext {
  /** The host's options. */
  host: HostOptions;
  problems: Problems;
  /** Sees each class that has tools, inside whatever wrapper, and may add to `problems`. */
  checkClass?: (prototype: object, tools: readonly ToolDeclaration[]) => void;
}

/** Lists a source's tools. `where` names the source in a message. */
type ListTools = (where: string, build: BuildContext) => RegisteredTool[];

const LIST_TOOLS = Symbol.for('toolhost.listTools');

/** A source that lists its own tools: a wrapper around another source, an MCP server or a route. */
export function customSource(list: ListTools): ToolSource {
  return { [LIST_TOOLS]: list };
}

/**
 * Adds a prefix to every tool name of a source, so that one class can serve twice.
 *
 * @example
 * ```ts
 * new ToolHost([prefixed('eu_', new Orders(euDb)), prefixed('us_', new Orders(usDb))]);
 * ```
 */
export function prefixed(prefix: string, source: ToolSource): ToolSource {
  return customSource((where, build) =>
    toolsOf(source, where, build).map((tool) => rename(tool, prefix, build.problems)),
  );
}

/** The tools of one source. `where` names the source in a message. */
export function toolsOf(source: unknown, where: string, build: BuildContext): RegisteredTool[] {
  const { host, problems } = build;
  if (Array.isArray(source)) {
    return source.flatMap((item, index) => toolsOf(item, `${where}[${index}]`, build));
  }
  if (!isRecord(source) && typeof source !== 'function') {
    problems.add(
      where,
      `${String(source)} is not a source of tools`,
      'Pass an instance or a class, and look for a circular import',
    );
    return [];
  }
  if (Object.hasOwn(source, LIST_TOOLS)) {
    checkStrayOptions(source, where, problems);
    return (source as { [LIST_TOOLS]: ListTools })[LIST_TOOLS](where, build);
  }
  if (isRunnableTool(source)) {
    const tool = sharedSdkTool(source, host, problems);
    checkStrayOptions(source, tool.where, problems);
    return [tool];
  }

  const prototype = prototypeOf(source);
  const before = problems.size;
  const declarations = prototype ? toolDeclarations(prototype, problems) : [];
  if (!prototype || declarations.length === 0) {
    const name = prototype?.constructor.name ?? 'Object';
    const fix = isThenable(source) ? 'Await it first' : 'Put @Tool on the class or on a method';
    if (problems.size === before) problems.add(`${where} (${name})`, 'it has no tools', fix);
    return [];
  }
  build.checkClass?.(prototype, declarations);
  const instances = new InstanceProvider(source, prototype, host.resolve, problems);
  return declarations.flatMap(
    (declaration) =>
      problems.about(declaration.where, () => declaredTool(declaration, instances, build)) ?? [],
  );
}

/** Where a source's methods are. A proxy over an empty target shows its class only through `constructor`. */
export function prototypeOf(source: object): object | undefined {
  if (typeof source === 'function') return source.prototype as object | undefined;
  const prototype: unknown = isPlain(source)
    ? source.constructor?.prototype
    : Object.getPrototypeOf(source);
  return prototype as object | undefined;
}

function rename(tool: RegisteredTool, prefix: string, problems: Problems): RegisteredTool {
  const { definition } = tool;
  if (!definition.input_schema)
    problems.add(tool.where, "the API fixes this tool's name", 'Do not prefix it');
  return { ...tool, definition: { ...definition, name: prefix + definition.name } };
}
