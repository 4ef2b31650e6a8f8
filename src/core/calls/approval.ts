import { copyJson, isRecord } from '../json';
import { quote } from '../text';

/** A call that waits for a person. */
export interface PendingCall {
  id: string;
  name: string;
  /** The input as the method will get it: repaired, with its defaults. */
  input: Record<string, unknown>;
}

/** A person's answer to a pending call. */
export interface Approval {
  approved: boolean;
  /** Who decided. The tool and the ledger see it; Claude does not. */
  by?: string;
  /** Why. Claude is told the reason for a denial. */
  reason?: string;
  /** The whole input as edited. It is checked again, and Claude is told of it. */
  input?: Record<string, unknown>;
}

/** An {@link Approval}, or just its `approved`. */
export type Decision = boolean | Approval;

/** The decision that stands for one that did not come within `approvalTimeoutMs`. */
export const TOO_LATE: Approval = Object.freeze({
  approved: false,
  reason: 'The time for approving it ran out.',
});

/** A decision as it counts after a wait of `waitedMs`. A late approval is a denial. */
export function inTime(decision: Approval, waitedMs: number, timeoutMs = Infinity): Approval {
  if (!decision.approved || waitedMs <= timeoutMs) return decision;
  return decision.by === undefined ? TOO_LATE : { ...TOO_LATE, by: decision.by };
}

const isText = (value: unknown): boolean => typeof value === 'string';
const OPTIONAL_FIELDS = new Map(Object.entries({ by: isText, reason: isText, input: isRecord }));

/** A decision in its long form. Throws on anything else: a typo must not approve a call. */
export function readDecision(decision: unknown): Approval {
  if (typeof decision === 'boolean') return { approved: decision };
  if (isRecord(decision)) {
    const { approved, ...rest } = decision;
    const restIsValid = Object.entries(rest).every(
      ([key, value]) => value === undefined || OPTIONAL_FIELDS.get(key)?.(value),
    );
    if (typeof approved === 'boolean' && restIsValid) return copyJson({ approved, ...rest });
  }
  throw new TypeError(
    `A decision is true, false or { approved, by?, reason?, input? }, but got ${quote(decision)}.`,
  );
}

/** The `decisions` of a resume, by call id, each in its long form. Throws if any is malformed. */
export function readDecisions(decisions: unknown = {}): Map<string, Approval> {
  if (Object.prototype.toString.call(decisions) !== '[object Object]' || !isRecord(decisions)) {
    throw new TypeError('decisions must be a plain object that maps call ids to decisions.');
  }
  return new Map(Object.entries(decisions).map(([id, decision]) => [id, readDecision(decision)]));
}
