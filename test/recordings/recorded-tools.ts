import { Ctx, Param, Tool, ToolHost, type ParamOptions, type ToolContext } from 'toolhost';

const TYPES: Record<string, ParamOptions['type']> = {
  string: String,
  number: Number,
  integer: 'integer',
  boolean: Boolean,
  object: Object,
};

function typeOf(schema: any): NonNullable<ParamOptions['type']> {
  return schema?.type === 'array' ? [typeOf(schema.items)] : (TYPES[schema?.type] ?? 'json');
}

/** The tools of a recorded request that the client must answer. */
export function customTools({ tools = [] }: { tools?: any[] }) {
  return tools.filter((tool) => tool.input_schema);
}

/** Whether Claude sent a key that the recorded tool does not have. */
export function isMisfit(call: any, definitions: any[]) {
  const { properties = {} } = definitions.find(({ name }) => name === call.name)?.input_schema ?? {
    properties: call.input,
  };
  return Object.keys(call.input).some((key) => !(key in properties));
}

/** The definitions, but where a call does not fit its tool, that tool takes the keys that were sent. */
export function fittedTo(calls: any[], definitions: any[]) {
  return definitions.map((tool) => {
    const misfit = calls.find((call) => call.name === tool.name && isMisfit(call, definitions));
    return misfit ? { ...tool, input_schema: { properties: misfit.input } } : tool;
  });
}

/** A host with one decorated method for each recorded tool, a `@Param` for each property. */
export function hostFor(definitions: any[]) {
  const received: { id: string; name: string; input: object }[] = [];
  class Recorded {}
  const prototype: any = Recorded.prototype;
  for (const { name, description, input_schema: schema } of definitions) {
    const keys = Object.keys(schema.properties ?? {});
    prototype[name] = (...args: any[]) => {
      const ctx: ToolContext = args[keys.length];
      const given = keys
        .map((key, at) => [key, args[at]])
        .filter(([, value]) => value !== undefined);
      received.push({ id: ctx.toolUseId, name, input: Object.fromEntries(given) });
      return 'ok';
    };
    keys.forEach((key, at) => {
      const type = typeOf(schema.properties[key]);
      Param(key, { type, optional: !schema.required?.includes(key), nullable: type === 'json' })(
        prototype,
        name,
        at,
      );
    });
    Ctx()(prototype, name, keys.length);
    Tool({ name, description: description || name })(prototype, name, {});
  }
  return { received, host: new ToolHost(definitions.length > 0 ? [Recorded] : []) };
}
