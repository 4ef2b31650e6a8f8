import { setTimeout as sleep } from 'node:timers/promises';
import { PGlite } from '@electric-sql/pglite';
import { Controller, Get, Header, Inject, Injectable, NotFoundException } from '@nestjs/common';
import { Param, ParseUUIDPipe } from '@nestjs/common';
import { Ctx, Tool, type ToolContext } from 'toolhost';
import { CurrentUser, Roles, type User } from '../auth';
import { OrdersService } from './orders.service';

const STEPS = 10;
const STEP_MS = 700;

/** Does one step of an export. */
export type Archive = (step: number, signal: AbortSignal) => Promise<unknown>;

/** The token of the {@link Archive}. */
export const ARCHIVE = Symbol('ARCHIVE');

/** Pauses that stand in for a slow archive. */
export const slowArchive: Archive = (_, signal) => sleep(STEP_MS, undefined, { signal });

/** A provider's tool, not a route's, because it reports progress through `ctx`. */
@Injectable()
export class ExportTools {
  constructor(
    private readonly db: PGlite,
    private readonly orders: OrdersService,
    @Inject(ARCHIVE) private readonly archive: Archive,
  ) {}

  @Tool({
    description:
      "Exports the customer's orders. It is slow. The page offers the file when it is ready.",
    background: true,
  })
  async exportOrders(@Ctx() ctx: ToolContext<User>): Promise<{ exportId: string; rows: number }> {
    for (let step = 0; step < STEPS; step++) {
      ctx.progress(`${(100 * step) / STEPS}%`);
      await this.archive(step, ctx.signal);
    }
    const orders = await this.orders.list(ctx.context.id);
    // No column holds text that a user wrote, so none needs escaping.
    const lines = orders.map(
      (one) => `${one.id},${one.placedOn},${one.status},${one.totalCents},${one.refundedCents}\n`,
    );
    const { rows } = await this.db.query<{ id: string }>(
      'insert into exports (customer_id, csv) values ($1, $2) returning id',
      [ctx.context.id, `order,placed_on,status,total_cents,refunded_cents\n${lines.join('')}`],
    );
    return { exportId: rows[0]!.id, rows: orders.length };
  }
}

/** Serves a finished export to its owner. */
@Controller('exports')
@Roles(['customer'])
export class ExportsController {
  constructor(private readonly db: PGlite) {}

  @Get(':id')
  @Header('content-type', 'text/csv')
  async get(@CurrentUser() user: User, @Param('id', ParseUUIDPipe) id: string): Promise<string> {
    const { rows } = await this.db.query<{ csv: string }>(
      'select csv from exports where id = $1 and customer_id = $2',
      [id, user.id],
    );
    if (!rows[0]) throw new NotFoundException('You have no such export.');
    return rows[0].csv;
  }
}
