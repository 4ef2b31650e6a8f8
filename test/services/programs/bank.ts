import { appendFileSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Ctx, Param, Tool, type ToolContext } from 'toolhost';
import './customer';
import type { ShopSettings } from './shop';

class Grant {
  @Param({ type: String }) accessToken!: string;
}

class Link {
  @Param({ type: String }) bank!: string;
  @Param({ type: [Grant] }) grants!: Grant[];
}

/** Tools that handle money and secrets. A test ends a payment by adding "finish <order>" to the effects. */
export function bank({ name, effects }: ShopSettings, isGuarded: boolean) {
  const has = (line: string) => readFileSync(effects, 'utf8').split('\n').includes(line);
  const note = (line: string) => appendFileSync(effects, `${name} ${line}\n`);
  const guarded = <T extends object>(options: T) => (isGuarded ? options : {});

  class Bank {
    @Tool('Pays for an order.')
    async pay(@Param('order', { type: String }) order: string, @Ctx() { signal }: ToolContext) {
      note(`pay ${order}`);
      while (!has(`finish ${order}`)) await sleep(50, undefined, { signal });
      return `paid ${order}`;
    }

    @Tool({ description: 'Sends money abroad.', ...guarded({ needsApproval: true }) })
    wire() {
      note('wire');
    }

    @Tool({
      description: 'Withdraws money.',
      ...guarded({ isEnabled: (context: any) => !context?.isSuspended }),
    })
    withdraw() {
      note('withdraw');
    }

    @Tool({ description: 'Links an account.', ...guarded({ returns: Link }) })
    link(@Ctx() ctx: ToolContext) {
      note('link');
      return ctx.defer('Asked the bank.');
    }
  }
  return new Bank();
}
