export { mcpSource } from './source';
