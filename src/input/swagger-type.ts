import type { ApiProperty } from '../metadata';
import { enumValues } from './enum-values';
import { formOfType } from './explicit-type';
import type { ModelOf } from './explicit-type';
import { kindOfValues, shapeOf } from './shape';
import type { Form } from './shape';

const NAMED_TYPES = new Map<unknown, unknown>([
  ['string', String],
  ['number', Number],
  ['integer', 'integer'],
  ['boolean', Boolean],
  ['object', Object],
]);

/** The form that `@ApiProperty` states, for a field whose type nothing else settles. */
export function formOfApiProperty(api: ApiProperty, modelOf: ModelOf): Form | undefined {
  const form = api.items ? formOfApiProperty(api.items, modelOf) : singleForm(api, modelOf);
  const isList = api.items !== undefined || (api.isArray === true && form?.kind !== 'array');
  return form && isList ? { kind: 'array', items: shapeOf(form) } : form;
}

function singleForm({ type, enum: members }: ApiProperty, modelOf: ModelOf): Form | undefined {
  const values = enumValues(typeof members === 'function' ? members() : members);
  if (values) return { kind: kindOfValues(values), values };
  // Swagger fills in the reflected type, so these two say nothing.
  if (type === Object || type === Array) return undefined;
  const stated = typeof type === 'function' ? type : NAMED_TYPES.get(type);
  return stated === undefined ? undefined : formOfType(stated, modelOf);
}
