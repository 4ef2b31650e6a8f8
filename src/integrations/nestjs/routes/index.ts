export { RouteTools } from './controllers';
export { handlerGuard } from './handler-guard';
