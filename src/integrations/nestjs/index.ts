export { ToolHostModule } from './module';
export type { ToolHostModuleAsyncOptions, ToolHostModuleOptions } from './options';
