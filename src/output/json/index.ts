export { toJson } from './to-json';
export type { JsonSettings } from './draft';
