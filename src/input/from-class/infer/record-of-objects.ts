import { isRecord } from '../../../core';
import { isConditional, isNested } from '../../../metadata';
import type { FieldDeclaration } from '../../../metadata';
import { DeclarationError } from '../../declaration-error';
import type { TypeNode } from '../../types/type-node';

interface Evidence {
  field: FieldDeclaration;
  sample: unknown;
  onWarning: (reason: DeclarationError) => void;
}

/**
 * Whether a field with `@ValidateNested({ each: true })`, whose reflected type says nothing, is a
 * `Record<string, Item>` and not an array. `kinds` are those that its rules imply for the whole value.
 */
export function isRecordOfObjects(
  { field, sample, onWarning }: Evidence,
  kinds: readonly TypeNode['kind'][],
  documented: TypeNode | undefined,
): boolean {
  const { entries, param, api, reflected } = field;
  if (!entries.some((entry) => entry.each && isNested(entry))) return false;
  if (kinds.includes('array') || Array.isArray(sample) || documented?.kind === 'array')
    return false;
  if (kinds.includes('record') || isRecord(sample) || documented?.kind === 'record') return true;
  // `Item[]` is reflected as `Array`, and `Item[] | null` as `Object`, just as a record is.
  if (reflected !== Object) return false;
  if (!entries.some(isConditional) && !param?.nullable && !api?.nullable) return true;
  onWarning(
    new DeclarationError(
      'it may be an array that can be null, or a Record, which TypeScript reflects alike, so it is offered as an array',
      'Add @IsArray() to an array, or @IsObject() to a Record',
      '{ rules: [IsObject()] }',
    ),
  );
  return false;
}
