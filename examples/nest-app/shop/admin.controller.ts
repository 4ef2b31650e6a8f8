import { Controller, Delete } from '@nestjs/common';
import { Roles } from './auth';

/** A route that Claude is never offered. */
@Controller('admin')
export class AdminController {
  @Roles('clerk')
  @Delete('cache')
  emptyCache(): string {
    return 'Emptied.';
  }
}
