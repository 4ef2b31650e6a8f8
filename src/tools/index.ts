export { checkToolOptions } from './check-declaration';
export { definitionOf } from './definition';
export { unknownToolMessage } from './nearest';
export type { RegisteredTool, ToolAnnotations } from './registered-tool';
export { ToolRegistry } from './registry';
export { configured } from './sources/configured';
export type { ConfiguredOptions, ToolInfo } from './sources/configured';
export { customSource, prefixed, prototypeOf, toolsOf } from './sources/sources';
export type { BuildContext, ToolSource } from './sources/sources';
