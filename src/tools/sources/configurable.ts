import { looseName } from '../../core';
import type { Problems } from '../../core';

/** The options of `configured`, except `name` and `description`, which an SDK tool may have itself. */
export const CONFIGURABLE = [
  'needsApproval',
  'approvalTimeoutMs',
  'isEnabled',
  'readOnly',
  'idempotent',
  'sequential',
  'timeoutMs',
  'maxResultChars',
  'deferLoading',
] as const;

// These hide data, and only `@Tool` takes them.
const TOOL_ONLY = ['returns', 'fields'];

/** Reports options that were spread onto a source, where nothing reads them. */
export function checkStrayOptions(source: object, where: string, problems: Problems): void {
  for (const [key, value] of Object.entries(source)) {
    if (value === undefined) continue;
    const option = CONFIGURABLE.find((name) => looseName(name) === looseName(key));
    // The API's own spelling works on an SDK tool.
    const isConfigurable = option && key !== 'defer_loading';
    if (!isConfigurable && !TOOL_ONLY.includes(key)) continue;
    const fix = isConfigurable
      ? `Remove it, and wrap the source: configured(source, { ${option}: … })`
      : `Remove it, and call the tool from a method with @Tool({ ${key}: … })`;
    problems.add(where, `${key} has no effect when it is set on the source itself`, fix);
  }
}
