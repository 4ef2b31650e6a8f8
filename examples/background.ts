// A slow report runs in the background. The chat goes on, and Claude gets the result when it is ready.
import { setTimeout as sleep } from 'node:timers/promises';
import { Conversations, Ctx, memoryStore, Param, Tool, ToolHost, type ToolContext } from 'toolhost';
import { reply, toolUse } from 'toolhost/testing';
import { connect, lastResults, settings } from './shared/claude';
import { printLine } from './shared/print';

class ShopTools {
  @Tool({ description: 'Adds up the sales of a year. It is slow.', background: true })
  async salesReport(@Param('year') year: number, @Ctx() ctx: ToolContext): Promise<string> {
    let total = 0;
    for (const [index, sales] of [310, 275, 420, 515].entries()) {
      await sleep(250);
      total += sales;
      ctx.progress(`${index + 1} of 4 quarters`);
    }
    return `${total} orders in ${year}`;
  }

  @Tool({ description: 'Gives the opening hours.', readOnly: true })
  openingHours(): string {
    return 'from 9 to 17';
  }
}

async function main(): Promise<void> {
  const client = connect([
    reply(toolUse('sales_report', { year: 2025 })),
    reply('I have started the report. It takes a while.'),
    reply(toolUse('opening_hours')),
    (request) => reply(`We are open ${lastResults(request)[0]}.`),
    (request) => reply(`The report is ready: ${lastResults(request)[0]}.`),
  ]);
  const chat = new Conversations(new ToolHost([new ShopTools()]), client, {
    store: memoryStore(),
    params: settings,
    // It also hears of the turn that the report's result starts, which no caller awaits.
    onEvent(_id, event) {
      if (event.type === 'progress') printLine('  done', event.message);
      if (event.type === 'turn_end') printLine('Claude', event.text);
    },
  });

  for (const message of ['How were sales in 2025?', 'Meanwhile, when are you open?']) {
    printLine('User', message);
    await chat.send('chat-1', message);
  }
  // Waits for the report, and for Claude's answer to it.
  await chat.close();
}

void main();
