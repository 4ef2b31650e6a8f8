import { fromJsonSchema } from '@modelcontextprotocol/server';
import type { CallToolResult, Tool } from '@modelcontextprotocol/server';
import { isRecord } from '../../core';
import type { JsonObject } from '../../core';
import { parseExactly } from '../../internal';
import { returnsSchema } from './returns-schema';

/** How the results of a tool with `returns` are described and sent. */
interface StructuredOutput {
  schema: NonNullable<Tool['outputSchema']>;
  /** Makes `structuredContent` that fits the schema out of any JSON value. */
  wrap(value: unknown): JsonObject;
}

const outputs = new WeakMap<Function, StructuredOutput>();

/** Adds `structuredContent`. It is read back from the text, so it never shows more than the text. */
export function withStructuredContent(result: CallToolResult, returns?: Function): CallToolResult {
  if (!returns || result.isError) return result;
  const values = result.content.flatMap((block) => (block.type === 'text' ? [valueOf(block)] : []));
  // Text beside one object, such as a route's headers, is a note on it.
  const objects = values.filter((one) => typeof one === 'object');
  const value = values.length === 1 ? values[0] : objects.length === 1 ? objects[0] : values;
  return { ...result, structuredContent: values.length > 0 ? outputOf(returns).wrap(value) : {} };
}

function valueOf({ text }: { text: string }): unknown {
  const value = parseExactly(text);
  // A returned string such as "007" or "1e3" must stay text.
  return typeof value === 'object' ? value : text;
}

/** The structured output of a tool with this `returns` class. */
export function outputOf(returns: Function): StructuredOutput {
  const output = outputs.get(returns) ?? describeOutput(returns);
  outputs.set(returns, output);
  return output;
}

/**
 * A client rejects a result that does not fit the schema, although the tool has run. `returns` only
 * filters, so a result may be one object, a list, null, text, or something that the cap has cut. The
 * schema therefore requires nothing, and has a property for a list and one for everything else.
 */
function describeOutput(returns: Function): StructuredOutput {
  const item = returnsSchema(returns);
  const unusedKey = (key: string): string => (key in item.properties ? unusedKey(`_${key}`) : key);
  const [listKey, otherKey] = [unusedKey('items'), unusedKey('value')];
  const schema = {
    ...item,
    properties: {
      ...item.properties,
      [listKey]: { description: 'The result, if it is a list.', type: 'array', items: item },
      [otherKey]: { description: 'The result, if it has neither of the other two forms.' },
    },
  };
  const { validate } = fromJsonSchema(schema as object)['~standard'];
  return {
    schema: schema as StructuredOutput['schema'],
    wrap(value) {
      const typed = Array.isArray(value) ? { [listKey]: value } : value;
      return isRecord(typed) && !('issues' in validate(typed)) ? typed : { [otherKey]: value };
    },
  };
}
