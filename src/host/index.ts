export { checkParams, isClient, LONG_RUN_OPTIONS, SIGNAL } from './check-arguments';
export { guardOwner } from './guards';
export { isolated } from './listeners';
export type { CallOptions, ContextOption, LongRunOptions, OptionalUnlessContext } from './options';
export type { ResumeOptions, RunOptions } from './options';
export { DEFAULT_MAX_TURNS, runPorts, runTools } from './ports';
export type { RunnableTool } from './runnable-tools';
export { isToolHost, RUNTIME, runtimeOf } from './runtime-of';
export { ToolHost } from './tool-host';
