/** Stands in a result for a value that the default rules keep from Claude. No input may hold it. */
export const WITHHELD = '[toolhost:withheld]';
