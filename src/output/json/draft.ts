import type { PolicyCache } from '../policy';

/** How one value is to be converted. */
export interface JsonSettings {
  maxChars: number;
  returns: Function | undefined;
  maskErrors?: boolean;
  /** Asked only if there is something to wait for. */
  signal?: () => AbortSignal;
}

/** What one conversion shares, and what it has learnt that plain data cannot say. */
export interface Draft {
  settings: JsonSettings;
  policies: PolicyCache;
  /** The lists and objects in which the walk stopped, and how many members it left, if that is known. */
  unvisited: Map<object, number | undefined>;
  /** The data holds a Map, which stands for an object whose keys must keep their order. */
  hasMap: boolean;
}

/** Stands in the data for a value that a promise gives later. */
export class Slot {
  value: unknown;

  toJSON(): unknown {
    return this.value;
  }
}
