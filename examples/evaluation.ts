// An evaluation finds that two tools are easy to confuse, and then shows that better descriptions help.
import type Anthropic from '@anthropic-ai/sdk';
import { configured, Param, Tool, ToolHost } from 'toolhost';
import { evaluate, reply, toolUse, type EvalCase } from 'toolhost/testing';
import { connect, settings } from './shared/claude';

class Orders {
  @Tool('Ends an order.')
  cancelOrder(@Param('orderId', "The order's number") orderId: number): never {
    throw new Error(`An evaluation never runs this, so order ${orderId} is safe.`);
  }

  @Tool('Removes an order.')
  deleteOrder(@Param('orderId', "The order's number") orderId: number): never {
    throw new Error(`An evaluation never runs this, so order ${orderId} is safe.`);
  }
}

const BETTER: Record<string, string> = {
  cancel_order: 'Stops an order that the customer no longer wants, and refunds it.',
  delete_order: "Erases a test order from the books. Never use it for a customer's order.",
};

const cases: EvalCase[] = [
  { prompt: 'Cancel order 7.', expect: [{ name: 'cancel_order', input: { orderId: 7 } }] },
  {
    prompt: 'I no longer want order 8. Please remove it.',
    expect: [{ name: 'cancel_order', input: { orderId: 8 } }],
    never: ['delete_order'],
  },
];

// The scripted Claude picks the tool whose name and description share the most words with the prompt.
function byWords({ messages, tools }: Anthropic.MessageCreateParams): Anthropic.Message {
  if (messages.length > 1) return reply('That is done.');
  const { content } = messages[0]!;
  const prompt = typeof content === 'string' ? content : (content[0] as { text: string }).text;
  const words = prompt.toLowerCase().match(/[a-z]{4,}/g) ?? [];
  const fit = ({ name, description }: Anthropic.Tool): number =>
    words.filter((word) => `${name} ${description}`.toLowerCase().includes(word)).length;
  const [best] = (tools as Anthropic.Tool[]).toSorted((a, b) => fit(b) - fit(a));
  return reply(toolUse(best!.name, { orderId: Number(/\d+/.exec(prompt)) }));
}

async function main(): Promise<void> {
  // Two hosts, two cases and two requests for each.
  const client = connect(Array.from({ length: 8 }, () => byWords));
  const hosts = {
    Before: new ToolHost([Orders]),
    After: new ToolHost([configured(Orders, ({ name }) => ({ description: BETTER[name] }))]),
  };
  for (const [when, host] of Object.entries(hosts)) {
    const report = await evaluate(host, client, cases, { params: settings });
    console.log(`${when}: ${report.passed} of ${report.total} passed`);
    for (const { name, attempts } of report.cases) {
      for (const { rule, message } of attempts.flatMap(({ failures }) => failures))
        console.log(`  ${JSON.stringify(name)}  ${rule}: ${message}`);
    }
  }
}

void main();
