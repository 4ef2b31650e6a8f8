export { principalOf } from './guards';
export type { CallOptions, OptionalUnlessContext, ResumeOptions, RunOptions } from './options';
export { DEFAULT_MAX_TURNS } from './ports';
export type { RunnableTool } from './runnable-tools';
export { isToolHost, RUNTIME, runtimeOf } from './runtime-of';
export { ToolHost } from './tool-host';
