import { isThenable } from '../../core';
import type { JsonObject, Problems, ToolContext } from '../../core';
import { argumentField, findDescriptor } from '../../metadata';
import type { ToolDeclaration } from '../../metadata';
import {
  DeclarationError,
  declaredInput,
  isStandardSchema,
  ModelBuilder,
  standardInput,
} from '../../input';
import type { ToolInput } from '../../input';
import { checkSignature, checkToolOptions } from '../check-declaration';
import { definitionOf } from '../definition';
import type { RegisteredTool } from '../registered-tool';
import type { InstanceProvider } from './instance-provider';

type Methods = Record<string, (...args: unknown[]) => unknown>;

/** The tool that `@Tool` declared. Undefined if it has no readable input. */
export function declaredTool(
  declaration: ToolDeclaration,
  instances: InstanceProvider,
  problems: Problems,
): RegisteredTool | undefined {
  const { method, options, isClassTool } = declaration;
  const where = isClassTool ? instances.target.name : `${instances.target.name}.${method}`;
  checkToolOptions(options, where, problems);
  checkSignature(declaration, where, problems);
  const input = inputOf(declaration, instances, where, problems);
  if (!input) return undefined;
  const tool = {
    where,
    options,
    input,
    definition: definitionOf(declaration, input, where, problems),
  };

  if (isClassTool) {
    if (!findDescriptor(instances.prototype, method))
      problems.add(where, 'it has no run method', 'Add run(ctx)');
    return {
      ...tool,
      createTarget: instances.fresh(problems),
      invoke: (tool, ctx) => (tool as Methods).run!(ctx),
    };
  }
  const provide = instances.shared(problems);
  const argumentsFor = argumentBuilder(declaration);
  return {
    ...tool,
    invoke(value, ctx) {
      // Looked up at each call, so that overrides, proxies and spies all take effect.
      const call = (instance: unknown): unknown =>
        (instance as Methods)[method]!(...argumentsFor(value, ctx));
      const instance = provide(ctx.context);
      if (!instances.isResolved || !isThenable(instance)) return call(instance);
      return instance.then((resolved) => {
        ctx.signal.throwIfAborted();
        return call(resolved);
      });
    },
  };
}

function inputOf(
  declaration: ToolDeclaration,
  instances: InstanceProvider,
  where: string,
  problems: Problems,
): ToolInput | undefined {
  const { options, params, isClassTool } = declaration;
  const builder = new ModelBuilder(options.validationGroups ?? [], problems);
  try {
    if (isStandardSchema(options.input)) return standardInput(options.input);
    const fields = params.map(({ name, options: param, reflected }) =>
      argumentField(name, param, reflected),
    );
    const model = isClassTool
      ? builder.ofClass(instances.target, undefined, true)
      : options.input
        ? builder.ofDto(options.input)
        : builder.ofArguments(where, fields);
    return declaredInput(model, builder, problems);
  } catch (error) {
    if (!(error instanceof DeclarationError)) throw error;
    problems.add(where, error.message, error.fix);
    return undefined;
  }
}

function argumentBuilder({
  options,
  params,
  ctxIndexes,
}: ToolDeclaration): (input: unknown, ctx: ToolContext) => unknown[] {
  return (input, ctx) => {
    const args: unknown[] = options.input ? [input, ctx] : [];
    for (const { index, name } of params) {
      args[index] = Object.hasOwn(input as object, name) ? (input as JsonObject)[name] : undefined;
    }
    for (const index of ctxIndexes) args[index] = ctx;
    return args;
  };
}
