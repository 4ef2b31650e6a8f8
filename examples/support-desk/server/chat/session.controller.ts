import { Controller, Get, Inject } from '@nestjs/common';
import { Roles } from '../auth';

/** The token of whether the real Claude answers. */
export const IS_LIVE = Symbol('IS_LIVE');

/** What a page needs to know of the server. */
export interface Session {
  live: boolean;
}

/** Tells the page who answers, so that it can say when that is not Claude. */
@Controller('session')
@Roles(['customer', 'manager'])
export class SessionController {
  constructor(@Inject(IS_LIVE) private readonly live: boolean) {}

  @Get()
  get(): Session {
    return { live: this.live };
  }
}
