import { appendFileSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Ctx, Param, Tool, type ToolContext } from 'toolhost';
import type { ShopSettings } from './shop';

/** The type of a final answer. */
export class Verdict {
  @Param({ type: 'integer' }) score!: number;
}

class Credit {
  @Param({ type: String }) order!: string;
  @Param({ type: String, optional: true }) currency = 'EUR';
}

/** Tools for long runs. A test ends a slow one by adding the line "finish <order>" to the effects. */
export function backOffice({ name, effects }: ShopSettings) {
  const has = (line: string) => readFileSync(effects, 'utf8').split('\n').includes(line);
  const note = (line: string) => appendFileSync(effects, `${name} ${line}\n`);
  let readings = 0;

  async function slowly({ toolName, signal }: ToolContext, order: string) {
    note(`${toolName} ${order}`);
    signal.addEventListener('abort', () => note(`aborted ${order}`));
    while (!has(`finish ${order}`)) await sleep(50, undefined, { signal });
    return `${toolName} ${order} is ready`;
  }

  class BackOffice {
    @Tool({ description: 'Builds a report.', background: true })
    report(@Param('order', { type: String }) order: string, @Ctx() ctx: ToolContext) {
      return slowly(ctx, order);
    }

    @Tool({
      description: 'Audits an order.',
      background: true,
      needsApproval: ({ order }: any) => order.startsWith('Big'),
    })
    audit(@Param('order', { type: String }) order: string, @Ctx() ctx: ToolContext) {
      return slowly(ctx, order);
    }

    @Tool('Starts an export.')
    ask_bank(@Param('order', { type: String }) order: string, @Ctx() ctx: ToolContext) {
      note(`ask_bank ${order}`);
      return ctx.defer(`Asked about ${order}.`);
    }

    @Tool({ description: 'Hands over to a person.', endsRun: true })
    hand_off() {
      return 'Handed off.';
    }

    @Tool('Signs the user in.')
    sign_in() {
      appendFileSync(effects, 'signed in\n');
      return 'Signed in.';
    }

    @Tool({ description: 'Gives the balance.', isEnabled: () => has('signed in') })
    balance() {
      return 5;
    }

    @Tool({
      description: 'Is there on every other reading.',
      isEnabled: () => has('flicker') && readings++ % 2 === 0,
    })
    flicker() {}

    @Tool({ description: 'Credits an order.', input: Credit, needsApproval: true })
    credit({ order, currency }: Credit) {
      return `credit ${order} in ${currency}`;
    }
  }
  return new BackOffice();
}
