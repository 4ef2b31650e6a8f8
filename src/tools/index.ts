export { unknownToolMessage } from './nearest';
export type { RegisteredTool } from './registered-tool';
export { ToolRegistry } from './registry';
export { prefixed, prototypeOf } from './sources/sources';
export type { ToolSource } from './sources/sources';
