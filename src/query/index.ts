export { previewOf } from './preview';
export { runQuery } from './run-query';
export { rowMatcher } from './search';
export { QUERY_TOOL } from './tool';
