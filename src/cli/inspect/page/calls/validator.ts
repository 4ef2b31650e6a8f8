import type { ValidatorType } from '@rjsf/utils';
import { validate } from 'jsonschema';
import type { Schema } from 'jsonschema';

/**
 * Tells the form which branch of a union a value belongs to, without generating code as Ajv would.
 * It reports no errors: a wrong input must reach the host, whose answer is what Claude would read.
 */
export const validator: ValidatorType = {
  isValid(branch, value, { $defs = {}, definitions = {} }) {
    try {
      return validate(value, { ...branch, $defs, definitions } as Schema, { required: true }).valid;
    } catch {
      // A reference that leads nowhere.
      return false;
    }
  },
  validateFormData: () => ({ errors: [], errorSchema: {} }),
  rawValidation: () => ({}),
};
