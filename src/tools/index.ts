export { unknownToolMessage } from './nearest';
export type { RegisteredTool } from './registered-tool';
export { ToolRegistry } from './registry';
export { customSource, prefixed, prototypeOf, toolsOf } from './sources/sources';
export type { BuildContext, ToolSource } from './sources/sources';
