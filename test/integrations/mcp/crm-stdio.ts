import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { crmFactory } from './crm';

serveStdio(crmFactory());
