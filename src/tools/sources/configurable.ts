import { looseName } from '../../core';
import type { Problems } from '../../core';

const GUARDS = ['needsApproval', 'isEnabled', 'readOnly', 'idempotent', 'sequential'] as const;

/** The options of `configured` that the API has no field of the same name for. */
export const CONFIGURABLE = [...GUARDS, 'timeoutMs', 'maxResultChars', 'deferLoading'] as const;

/** Reports options that were spread onto a source, where nothing reads them. */
export function checkStrayOptions(source: object, where: string, problems: Problems): void {
  for (const [key, value] of Object.entries(source)) {
    if (value === undefined) continue;
    const guard = GUARDS.find((name) => looseName(name) === looseName(key));
    const what = `${key} has no effect when it is set on the source itself`;
    const fix = `Remove it, and wrap the source: configured(source, { ${guard ?? key}: … })`;
    if (guard) problems.add(where, what, fix);
    else if (CONFIGURABLE.some((name) => name === key)) problems.warn(where, what, fix);
  }
}
