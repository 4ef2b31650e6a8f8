import type { Problems } from '../../core';
import { coerce } from '../coerce/coerce';
import { Instantiation } from '../validate/instantiate';
import type { ObjectTypeBuilder } from './object-type-builder';
import { ParseContext } from '../parse-context';
import { schemaOf } from '../json-schema/write';
import { typeNode } from '../types/type-node';
import type { Field, ObjectType } from '../types/type-node';
import { coerceInput } from '../tool-input';
import type { ToolInput } from '../tool-input';

/** The input of a tool that is declared with `@Param` or a DTO. */
export function declaredInput(
  objectType: ObjectType,
  builder: ObjectTypeBuilder,
  problems: Problems,
): ToolInput {
  for (const [field, where] of builder.defaults) checkDefault(field, where, problems);
  const node = typeNode({ kind: 'object', objectType });
  return {
    schema: schemaOf(objectType),
    read(sent, context, target) {
      if (!coerceInput(node, sent, context)) return undefined;
      const pass = new Instantiation(context, context.problemCount > 0);
      context.value = pass.object(objectType, context.json, target);
      return pass.rules.finish();
    },
    checkExample(example, context) {
      if (coerceInput(node, example, context))
        new Instantiation(context, true).object(objectType, context.json, {});
    },
  };
}

function checkDefault(field: Field, where: string, problems: Problems): void {
  const context = new ParseContext('', false);
  const alone: ObjectType = {
    name: '',
    fields: new Map([[field.name, field]]),
    create: () => ({}),
  };
  try {
    const json = { [field.name]: coerce(field.node, field.default, context) };
    if (context.problemCount === 0) new Instantiation(context, true).object(alone, json);
  } catch {
    context.fail('it holds itself');
  }
  for (const { message } of context.problems) {
    problems.add(where, `its default is not valid (${message})`, 'Correct the default');
  }
}
