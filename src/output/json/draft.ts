import type { PolicyCache, Withholding } from '../policy';

/** How one value is to be converted. */
export interface JsonSettings {
  maxChars: number;
  /** What passes `maxChars` is cut to this length, which may be less. */
  cutChars?: number;
  /** Hears that the value was cut. */
  onCut?: () => void;
  returns: Function | undefined;
  /** For telling the developer where a value was withheld. */
  toolName?: string;
  /** Hears of each withheld value, in place of the warning. */
  onWithheld?: (name: string, reason: string) => void;
  maskErrors?: boolean;
  /** Hears of each error that the value holds. */
  onHeldError?: (error: Error) => void;
  /** Asked only if there is something to wait for. */
  signal?: () => AbortSignal;
}

/** The state of one conversion, which the walk fills in. */
export interface Draft {
  settings: JsonSettings;
  policies: PolicyCache;
  withholding: Withholding;
  /** A text without what the JSON in it must not show. */
  filterText: (text: string) => string;
  /**
   * `JSON.stringify` can write the data. It cannot write a {@link RawJson}, or a Map, which stands
   * for an object whose keys must keep their order.
   */
  canStringify: boolean;
}

/** Stands in the data for a value that is JSON already. */
export class RawJson {
  constructor(readonly text: string) {}
}

/** Stands in the data for a list or an object in which the walk stopped, since the room was over. */
export class Stopped {
  constructor(
    readonly data: object,
    /** How many members the walk left. Undefined if nobody knows. */
    readonly unvisited: number | undefined,
  ) {}
}
