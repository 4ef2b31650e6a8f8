// A tool returns 50,000 orders. Claude gets a preview, and asks for exact totals with query_result.
import { Tool, ToolHost, userMessage } from 'toolhost';
import { reply, toolUse } from 'toolhost/testing';
import { connect, lastResults, settings } from './shared/claude';
import { printLine } from './shared/print';

const CITIES = ['Lisbon', 'Oslo', 'Riga'];

class Orders {
  @Tool({ description: 'Lists every order of this year.', readOnly: true })
  listOrders(): object[] {
    return Array.from({ length: 50_000 }, (_, id) => ({
      id,
      status: id % 10 === 0 ? 'refunded' : 'paid',
      customer: { city: CITIES[id % CITIES.length] },
      total: `${id % 200}.99`,
    }));
  }
}

async function main(): Promise<void> {
  const call = toolUse('list_orders');
  const client = connect([
    reply(call),
    reply(
      toolUse('query_result', {
        id: call.id,
        where: [{ field: 'status', op: 'eq', value: 'paid' }],
        groupBy: ['customer.city'],
        aggregate: [{ op: 'sum', field: 'total' }],
      }),
    ),
    (request) => {
      const { rows } = JSON.parse(lastResults(request).join()) as { rows: string[][] };
      return reply(rows.map(([city, total]) => `${city} paid ${total}.`).join(' '));
    },
  ]);
  const question = 'What do the paid orders add up to in each city?';
  printLine('User', question);
  const { text } = await new ToolHost([new Orders()]).run(
    client,
    { ...settings, messages: [userMessage(question)] },
    {
      onEvent(event) {
        if (event.type === 'tool_call')
          printLine('  call', `${event.name}(${JSON.stringify(event.input)})`);
        if (event.type !== 'tool_result') return;
        const content = event.result.content as string;
        printLine('  gives', `${content.length} characters: ${content.slice(0, 400)}`);
      },
    },
  );
  printLine('Claude', text);
}

void main();
