import { coerce } from '../coerce/coerce';
import { DeclarationError } from '../declaration-error';
import { schemaOf } from '../json-schema/write';
import { ParseContext } from '../parse-context';
import { coerceInput } from '../tool-input';
import type { ToolInput } from '../tool-input';
import { typeNode } from '../types/type-node';
import type { Field, ObjectType } from '../types/type-node';
import { withAppValues } from '../validate/app-values';
import { Instantiation } from '../validate/instantiate';
import type { ObjectTypeBuilder } from './object-type-builder';

/** The input of a tool that is declared with `@Param` or a DTO. */
export function declaredInput(objectType: ObjectType, builder: ObjectTypeBuilder): ToolInput {
  checkDefaults(builder);
  const node = typeNode({ kind: 'object', objectType });
  const withheld = builder.objectTypes.flatMap((one) => one.withheld ?? []);
  return {
    schema: schemaOf(objectType),
    node,
    read(sent, context, target) {
      if (!coerceInput(node, sent, context)) return undefined;
      return withAppValues(node, withheld, context, (json) => {
        const pass = new Instantiation(context, context.problemCount > 0);
        context.value = pass.object(objectType, json, target);
        return pass.rules.finish();
      });
    },
    checkExample(example, context) {
      if (coerceInput(node, example, context))
        new Instantiation(context, true).object(objectType, context.json, {});
    },
  };
}

/** Reports each default that breaks its own field's type or built-in rules. */
export function checkDefaults({ built }: ObjectTypeBuilder): void {
  for (const [field, report] of built) {
    for (const message of field.default === undefined ? [] : problemsOfDefault(field)) {
      const what = `its default is not valid (${message})`;
      report(new DeclarationError(what, 'Correct the default', '{ default: … }'));
    }
  }
}

function problemsOfDefault(field: Field): string[] {
  const context = new ParseContext('', false);
  const alone = { name: '', fields: new Map([[field.name, field]]), create: () => ({}) };
  try {
    const json = { [field.name]: coerce(field.node, field.default, context) };
    if (context.problemCount === 0) new Instantiation(context, true).object(alone, json);
  } catch {
    context.fail('it holds itself');
  }
  return context.problems.map(({ message }) => message);
}
