import { isThenable } from '../../core';
import type { HostOptions, JsonObject, Problems, ToolContext } from '../../core';
import { findDescriptor } from '../../metadata';
import type { ToolDeclaration } from '../../metadata';
import { buildInput } from '../../input';
import { checkSignature, checkToolOptions } from '../check-declaration';
import { definitionOf } from '../definition';
import type { RegisteredTool } from '../registered-tool';
import type { InstanceProvider } from './instance-provider';

const MINIFIED_NAME = /^[\w$]{1,2}$/;

type Methods = Record<string, (...args: unknown[]) => unknown>;

/** The tool that `@Tool` declared. Undefined if it has no readable input. */
export function declaredTool(
  declaration: ToolDeclaration,
  instances: InstanceProvider,
  { host, problems }: { host: HostOptions; problems: Problems },
): RegisteredTool | undefined {
  const { where, method, options, isClassTool } = declaration;
  checkToolOptions(options, where, problems);
  checkSignature(declaration, problems);
  const input = buildInput(
    {
      where,
      input: isClassTool ? undefined : options.input,
      toolClass: isClassTool ? instances.target : undefined,
      params: declaration.params,
      groups: options.validationGroups,
      fields: options.fields,
      whitelist: options.whitelist ?? host.whitelist,
      keepNull: options.keepNull ?? host.keepNull,
    },
    problems,
  );
  if (!input) return undefined;
  const tool = {
    where,
    options,
    input,
    definition: definitionOf(declaration, input, problems),
  };

  if (isClassTool) {
    if (options.name === undefined && MINIFIED_NAME.test(declaration.identifier)) {
      const what = `its class name looks minified, and Claude would see it as "${tool.definition.name}"`;
      problems.warn(where, what, "Set the name in @Tool({ name: '…' })");
    }
    if (!findDescriptor(instances.prototype, method))
      problems.add(where, 'it has no run method', 'Add run(ctx)');
    const create = instances.fresh();
    return {
      ...tool,
      createTarget: (ctx) => create(ctx.context),
      invoke: (tool, ctx) => (tool as Methods).run!(ctx),
    };
  }
  const provide = instances.shared();
  return {
    ...tool,
    invoke(value, ctx) {
      // Looked up at each call, so that overrides, proxies and spies all take effect.
      const call = (instance: unknown): unknown =>
        (instance as Methods)[method]!(...argumentsFor(declaration, value, ctx));
      const instance = provide(ctx.context);
      if (!instances.isResolved || !isThenable(instance)) return call(instance);
      return instance.then((resolved) => {
        ctx.signal.throwIfAborted();
        return call(resolved);
      });
    },
  };
}

function argumentsFor(tool: ToolDeclaration, input: unknown, ctx: ToolContext): unknown[] {
  const args: unknown[] = tool.options.input ? [input, ctx] : [];
  for (const { index, name } of tool.params) {
    args[index] = Object.hasOwn(input as object, name) ? (input as JsonObject)[name] : undefined;
  }
  for (const index of tool.ctxIndexes) args[index] = ctx;
  return args;
}
