import { checkPeers } from '../../internal';

export { ToolHostModule } from './module';
export type { RouteInfo, ToolHostModuleOptions } from './options';

checkPeers('toolhost/nestjs', ['@nestjs/common', '@nestjs/core'], '10.0');
