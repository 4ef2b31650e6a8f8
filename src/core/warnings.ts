import { stacksOf } from './thrown/describe';

/** What a warning is about. Any release may add codes. */
export type WarningCode =
  | 'DEFINITION'
  | 'VALUE_WITHHELD'
  | 'RESULT_WITHHELD'
  | 'ERROR_HIDDEN'
  | 'HOOK_FAILED'
  | 'AUDIT_FAILED'
  | 'USAGE_FAILED'
  | 'APPROVAL_FAILED'
  | 'LEDGER_FAILED'
  | 'TURN_FAILED'
  | 'REQUEST_FAILED'
  | 'SAFEGUARD_MISSING';

/** Something that the developer should know, and that no caller gets as an error. */
export interface Warning {
  code: WarningCode;
  /** It quotes no error and no value, so it holds no secret. */
  message: string;
  /** What was thrown, if anything was. It is unfiltered, so it may hold secrets. */
  error?: unknown;
}

/** Gives a warning to the host's `onWarning`, or else to the process. It never throws. */
export function warn(
  { onWarning }: { onWarning?: (warning: Warning) => unknown },
  code: WarningCode,
  message: string,
  error?: unknown,
): void {
  const warning: Warning = error === undefined ? { code, message } : { code, message, error };
  if (!onWarning) return emit(warning);
  new Promise((resolve) => resolve(onWarning({ ...warning }))).catch((hookError: unknown) => {
    emit(warning);
    emit({ code: 'HOOK_FAILED', message: 'onWarning failed.', error: hookError });
  });
}

function emit({ code, message, error }: Warning): void {
  const detail = error === undefined ? undefined : stacksOf(error);
  // oxlint-disable-next-line no-restricted-globals, no-restricted-properties -- A workflow never calls this.
  process.emitWarning(message, { type: 'ToolhostWarning', code, detail });
}
