// A tool throws, Claude reads the error, and its second call succeeds.
import { Param, Tool, ToolError, ToolHost, userMessage } from 'toolhost';
import { reply, toolUse } from 'toolhost/testing';
import { connect, lastResults, settings } from './shared/claude';
import { printConversation } from './shared/print';

class Warehouse {
  private readonly stock = new Map([
    ['MUG-01', 12],
    ['LAMP-07', 3],
  ]);

  @Tool('Counts the units of one product that are in stock.')
  countStock(@Param('sku', "The product's code") sku: string): number {
    const units = this.stock.get(sku);
    if (units !== undefined) return units;
    throw new ToolError(
      `No product has that code. The codes: ${[...this.stock.keys()].join(', ')}`,
    );
  }
}

async function main(): Promise<void> {
  const client = connect([
    reply(toolUse('count_stock', { sku: 'lamp' })),
    (request) => {
      const [sku] =
        lastResults(request)
          .join()
          .match(/LAMP-\d+/) ?? [];
      return reply(`The lamp's code is ${sku}.`, toolUse('count_stock', { sku }));
    },
    (request) => reply(`There are ${lastResults(request).join()} lamps in stock.`),
  ]);
  const messages = [userMessage('How many lamps do we have?')];
  const result = await new ToolHost([new Warehouse()]).run(client, { ...settings, messages });
  printConversation(result.messages);
}

void main();
