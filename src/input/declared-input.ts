import type { Problems } from '../core';
import { conform } from './conform';
import { Instantiation } from './instantiate';
import type { ModelBuilder } from './models';
import { Reading } from './reading';
import { schemaOf } from './schema';
import { shapeOf } from './shape';
import type { Field, Model } from './shape';
import { conformInput } from './tool-input';
import type { ToolInput } from './tool-input';

/** The input of a tool that is declared with `@Param` or a DTO. */
export function declaredInput(model: Model, builder: ModelBuilder, problems: Problems): ToolInput {
  for (const [field, where] of builder.defaults) checkDefault(field, where, problems);
  const shape = shapeOf({ kind: 'object', model });
  return {
    schema: schemaOf(model),
    read(sent, reading, target) {
      if (!conformInput(shape, sent, reading)) return undefined;
      const pass = new Instantiation(reading, reading.problemCount > 0);
      reading.value = pass.object(model, reading.json, target);
      return pass.rules.finish();
    },
    checkExample(example, reading) {
      if (conformInput(shape, example, reading))
        new Instantiation(reading, true).object(model, reading.json, {});
    },
  };
}

function checkDefault(field: Field, where: string, problems: Problems): void {
  const reading = new Reading('', false);
  const alone: Model = { name: '', fields: new Map([[field.name, field]]), create: () => ({}) };
  try {
    const json = { [field.name]: conform(field.shape, field.default, reading) };
    if (reading.problemCount === 0) new Instantiation(reading, true).object(alone, json);
  } catch {
    reading.refuse('it holds itself');
  }
  for (const { message } of reading.problems) {
    problems.add(where, `its default is not valid (${message})`, 'Correct the default');
  }
}
