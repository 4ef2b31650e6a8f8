// Both directions: the SDK's tool in a host, and that host's tools in the SDK's own runner.
import type Anthropic from '@anthropic-ai/sdk';
import { betaZodTool } from '@anthropic-ai/sdk/helpers/beta/zod';
import { Min } from 'class-validator';
import { Param, Tool, ToolHost, userMessage, type PendingCall } from 'toolhost';
import { reply, toolUse } from 'toolhost/testing';
import { z } from 'zod';
import { connect, lastResults, settings } from './shared/claude';
import { printConversation, printLine } from './shared/print';

class Bookings {
  @Tool({ description: 'Books seats for tonight.', needsApproval: true })
  book(@Param('seats', { type: 'integer', rules: [Min(1)] }) seats: number): object {
    return { booked: seats };
  }
}

const price = betaZodTool({
  name: 'price',
  description: 'Gives the price of a number of seats.',
  inputSchema: z.object({ seats: z.number().int() }),
  run: ({ seats }) => `${seats * 18} euros`,
});

const host = new ToolHost([new Bookings(), price]);

function approve({ name, input }: PendingCall): boolean {
  printLine('Approve', `${name}(${JSON.stringify(input)})`);
  return true;
}

async function main(): Promise<void> {
  const client = connect([
    // The host mends "2" for either kind of tool.
    reply(toolUse('price', { seats: '2' }), toolUse('book', { seats: '2' })),
    (request) => reply(`I was told: ${lastResults(request).join(' | ')}`),
  ]);
  const runner = client.beta.messages.toolRunner({
    ...settings,
    messages: [userMessage('Book two seats, and tell me the price.')],
    tools: host.runnableTools({ approve }),
    thread: false,
  });
  await runner.runUntilDone();
  printConversation(runner.params.messages as Anthropic.MessageParam[]);
}

void main();
