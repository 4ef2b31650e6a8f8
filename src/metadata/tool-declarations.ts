import { isRecord, withoutUndefined } from '../core';
import type { Problems } from '../core';
import { inputDeclarations } from './fields';
import { lineage, ownRecord } from './records';
import type { AnyToolOptions, ArgumentRecord, MethodRecord } from './records';

/** One tool, with all that its class and that class's parents said about it. */
export interface ToolDeclaration {
  /** Its class and member, for messages. */
  where: string;
  /** The method to call: `run`, for a class that is one tool. */
  method: string;
  isClassTool: boolean;
  /** The method or class name from which the tool's default name is made. */
  identifier: string;
  options: AnyToolOptions;
  /** The `fields` of the class and all its parents. A subclass may need an entry that this input does not. */
  allFields: unknown;
  params: (ArgumentRecord & { reflected: unknown })[];
  ctxIndexes: number[];
  /** How many arguments the decorated method takes. */
  arity: number;
}

/** A tool as far as the classes that have been read so far describe it. */
type Inherited = Omit<ToolDeclaration, 'where'>;

/** The tools of the class that `prototype` belongs to, its parents' first. */
export function toolDeclarations(prototype: object, problems: Problems): ToolDeclaration[] {
  return readTools(prototype, problems, true);
}

/** The same for a controller, where `@Tool` on a class is no tool, but holds options for its routes. */
export function controllerDeclarations(
  prototype: object,
  problems: Problems,
): { shared: AnyToolOptions[]; methods: ToolDeclaration[] } {
  return {
    shared: lineage(prototype).flatMap((level) => ownRecord(level)?.tool ?? []),
    methods: readTools(prototype, problems, false),
  };
}

function readTools(
  prototype: object,
  problems: Problems,
  hasClassTools: boolean,
): ToolDeclaration[] {
  const tools = new Map<string, Inherited>();
  for (const level of lineage(prototype)) {
    const record = ownRecord(level);
    const className = level.constructor.name;
    for (const { member, what, fix } of record?.misuses ?? []) {
      problems.add(`${className}.${member}`, what, fix);
    }
    for (const tool of tools.values()) {
      if (Object.hasOwn(level, tool.method)) tool.options = inheritable(tool.options);
    }

    const methods = new Map(record?.methods);
    if (record?.tool && hasClassTools) {
      const run = methods.get('run') ?? { params: [], ctxIndexes: [] };
      if (run.tool) {
        problems.add(`${className}.run`, 'both the class and run() have @Tool', 'Remove one');
      }
      const tool = declare(level, 'run', { ...run, tool: record.tool }, tools.get('run'));
      tools.set('run', { ...tool, isClassTool: true, identifier: className });
      methods.delete('run');
    }
    for (const [key, method] of methods) {
      const parent = tools.get(key);
      if (method.tool || (parent && method.params.length === 0)) {
        const tool = declare(level, key, method, parent);
        if (parent) checkInheritedGuard(parent, tool, `${className}.${key}`, problems);
        tools.set(key, tool);
      } else {
        const fix = parent ? 'Add @Tool({}) to give the override its own parameters' : 'Add @Tool';
        problems.add(`${className}.${key}`, 'it has @Param or @Ctx but no @Tool', fix);
      }
    }
  }
  const { name } = prototype.constructor;
  return [...tools.values()].map((tool) => ({
    ...tool,
    where: tool.isClassTool ? name : `${name}.${tool.method}`,
  }));
}

// An inherited guard that reads a dropped parameter would fail on every call, so say so now.
function checkInheritedGuard(
  parent: Inherited,
  tool: Inherited,
  where: string,
  problems: Problems,
): void {
  const guard = tool.options.needsApproval;
  if (typeof guard !== 'function' || guard.length === 0 || guard !== parent.options.needsApproval)
    return;
  const gone = parent.params.find(({ name }) => !tool.params.some((param) => param.name === name));
  if (gone) {
    problems.add(
      where,
      `it drops the parameter "${gone.name}", which its inherited needsApproval may read`,
      'Give it a needsApproval of its own',
    );
  }
}

function declare(
  level: object,
  key: string,
  method: MethodRecord,
  parent: Inherited | undefined,
): Inherited {
  const own = method.tool ?? {};
  const fields = parent && fieldsThatApply(parent, method);
  const options = inheritOptions({ ...parent?.options, fields }, own);
  const allFields = mergeFields(parent?.allFields, own.fields);
  if (parent && method.params.length === 0 && !own.input) {
    const ctxIndexes = [...new Set([...parent.ctxIndexes, ...method.ctxIndexes])];
    return { ...parent, options, allFields, ctxIndexes };
  }
  if (!own.input) delete options.input;

  const types = Reflect.getOwnMetadata('design:paramtypes', level, key) as unknown[] | undefined;
  const body: unknown = Object.getOwnPropertyDescriptor(level, key)?.value;
  return {
    method: key,
    isClassTool: parent?.isClassTool ?? false,
    identifier: parent?.identifier ?? key,
    options,
    allFields,
    params: method.params
      .toSorted((a, b) => a.index - b.index)
      .map((param) => ({ ...param, reflected: types?.[param.index] })),
    ctxIndexes: method.ctxIndexes,
    arity: types?.length ?? (typeof body === 'function' ? body.length : 0),
  };
}

type IsEnabled = AnyToolOptions['isEnabled'];

/** An override's options over its parent's. Adding options never drops a check or shows a hidden field. */
function inheritOptions(parent: AnyToolOptions, own: AnyToolOptions): AnyToolOptions {
  return withoutUndefined({
    ...inheritable(parent),
    ...withoutUndefined(own),
    isEnabled: bothEnable(parent.isEnabled, own.isEnabled),
    fields: mergeFields(parent.fields, own.fields) as AnyToolOptions['fields'],
  });
}

/**
 * A parent's `fields`, without the entries for fields that an override's own input lacks. Such an entry
 * would be taken for a misspelt one, or would offer its field again. A value that the app sets stays.
 */
function fieldsThatApply(
  { options, allFields }: Inherited,
  method: MethodRecord,
): AnyToolOptions['fields'] {
  const names = ownInputNames(method);
  if (!names || !isRecord(allFields)) return options.fields;
  // An entry may name a property with no decorator, which a subclass of the DTO has too.
  const input = method.tool?.input;
  if (
    input &&
    options.input &&
    lineage((input as Function).prototype).includes((options.input as Function).prototype)
  )
    names.push(...Object.keys(options.fields ?? {}));
  const entries = Object.entries(allFields).filter(
    ([key, entry]) => names.includes(key) || (isRecord(entry) && entry.value !== undefined),
  );
  return Object.fromEntries(entries) as AnyToolOptions['fields'];
}

// Undefined if the override keeps its parent's input, or gives a schema, which is not read yet.
function ownInputNames({ tool, params }: MethodRecord): string[] | undefined {
  const input: unknown = tool?.input;
  if (!input) return params.length > 0 ? params.map(({ name }) => name) : undefined;
  if (typeof input !== 'function' || '~standard' in input) return undefined;
  return inputDeclarations(input).map(({ property }) => property);
}

/** Options without `idempotent` and `readOnly`, which describe the code that an override replaces. */
function inheritable({ idempotent: _, readOnly: __, ...options }: AnyToolOptions): AnyToolOptions {
  return options;
}

/** An `isEnabled` that allows a context only if both do. */
export function bothEnable(first: IsEnabled, second: IsEnabled): IsEnabled {
  if (first === undefined || second === undefined) return first === undefined ? second : first;
  // A value that is not a function is passed on, so that the check of the options reports it.
  if (typeof first !== 'function') return first;
  if (typeof second !== 'function') return second;
  return (context) => {
    // Any other answer is passed on as it is, so that the registry can report a promise.
    const answer = first(context);
    return answer === true ? second(context) : answer;
  };
}

/** Two `fields` options as one. An entry that is given as undefined removes the parent's. */
export function mergeFields(parent: unknown, own: unknown): unknown {
  if (!isRecord(parent) || !isRecord(own)) return own === undefined ? parent : own;
  const merged = Object.entries(own).map(([key, entry]) => {
    const earlier = parent[key];
    if (!isRecord(earlier) || !isRecord(entry)) return [key, entry];
    const fields = mergeFields(earlier.fields, entry.fields);
    return [key, { ...earlier, ...entry, fields }];
  });
  return { ...parent, ...Object.fromEntries(merged) };
}
