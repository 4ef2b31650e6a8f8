export { previewOf } from './preview';
export type { QueryInput } from './read-query';
export { runQuery } from './run-query';
export { rowMatcher } from './search';
export { QUERY_TOOL } from './tool';
