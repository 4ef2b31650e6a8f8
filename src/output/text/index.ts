export { parseExactly } from './exact-json';
export { filterJsonIn } from './json-in-text';
export type { TextFilter } from './json-in-text';
