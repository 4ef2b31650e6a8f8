import { PGlite } from '@electric-sql/pglite';
import { Controller, Get, Inject, Post } from '@nestjs/common';
import { CurrentUser, Roles, type User } from '../auth';

/** The token of whether the real Claude answers. */
export const IS_LIVE = Symbol('IS_LIVE');

/** What a page needs to start. The manager has no chat. */
export interface Session {
  live: boolean;
  chatId?: string;
}

/** Remembers which chat each customer is in. */
@Controller('session')
export class SessionController {
  constructor(
    private readonly db: PGlite,
    @Inject(IS_LIVE) private readonly live: boolean,
  ) {}

  @Get()
  @Roles(['customer', 'manager'])
  async get(@CurrentUser() user: User): Promise<Session> {
    const sql = 'select chat_id from customers where id = $1';
    const { rows } = await this.db.query<{ chat_id: string }>(sql, [user.id]);
    return { live: this.live, chatId: rows[0]?.chat_id };
  }

  @Post('new-chat')
  @Roles(['customer'])
  async newChat(@CurrentUser() user: User): Promise<Session> {
    await this.db.query('update customers set chat_id = default where id = $1', [user.id]);
    return this.get(user);
  }
}
