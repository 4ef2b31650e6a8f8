import type { PolicyCache, Withholding } from '../policy';

/** How one value is to be converted. */
export interface JsonSettings {
  maxChars: number;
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

/** The state of one conversion, which the walk fills in and the writers read. */
export interface Draft {
  settings: JsonSettings;
  policies: PolicyCache;
  withholding: Withholding;
  /** A text without what the JSON in it must not show. */
  filterText: (text: string) => string;
  /** The lists and objects in which the walk stopped, and how many members it left, if that is known. */
  unvisited: Map<object, number | undefined>;
  /**
   * `JSON.stringify` can write the data. It cannot write a cut, a {@link RawJson}, or a Map, which
   * stands for an object whose keys must keep their order.
   */
  canStringify: boolean;
}

/** Stands in the data for a value that a promise gives later, if there is room for it. */
export class Slot {
  value: unknown = '[cut]';

  toJSON(): unknown {
    return this.value;
  }
}

/** Stands in the data for a value that is JSON already. */
export class RawJson {
  constructor(readonly text: string) {}
}
