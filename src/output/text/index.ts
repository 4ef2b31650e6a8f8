export { parseExactly } from './exact-json';
export { filterJsonIn, mayHoldJson } from './json-in-text';
export type { TextFilter } from './json-in-text';
