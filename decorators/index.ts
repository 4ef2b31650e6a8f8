export { Ctx } from './ctx';
export { Param, ToolParam } from './param';
export { Tool } from './tool';
