import { checkPeers } from '../../internal';

export { ToolHostModule } from './module';
export type { ToolHostModuleOptions } from './options';

checkPeers('toolhost/nestjs', ['@nestjs/common', '@nestjs/core'], '10.0');
