// Guards for tools that you cannot edit: a class from a library, and one of the SDK's tools.
import { betaZodTool } from '@anthropic-ai/sdk/helpers/beta/zod';
import { configured, Tool, ToolHost, userMessage } from 'toolhost';
import { reply, toolUse } from 'toolhost/testing';
import { z } from 'zod';
import { connect, lastResults, settings } from './shared/claude';
import { printConversation, printLine } from './shared/print';

interface Session {
  role: 'clerk' | 'admin';
}

class Reports {
  @Tool({ description: "Gives today's sales in cents.", readOnly: true })
  sales(): number {
    return 184_000;
  }

  @Tool('Closes the books for today.')
  closeDay(): string {
    return 'Closed.';
  }
}

const refund = betaZodTool({
  name: 'refund',
  description: 'Refunds an amount.',
  inputSchema: z.object({ cents: z.number().int() }),
  run: ({ cents }) => `Refunded ${cents} cents.`,
});

const host = new ToolHost<Session>([
  configured(refund, { needsApproval: ({ cents }: { cents: number }) => cents > 5000 }),
  configured(Reports, (tool) =>
    tool.readOnly ? {} : { isEnabled: (session: Session) => session.role === 'admin' },
  ),
]);

async function main(): Promise<void> {
  const client = connect([
    reply(toolUse('refund', { cents: 900 }), toolUse('refund', { cents: 12_000 })),
    (request) => reply(`I was told: ${lastResults(request).join(' | ')}`),
  ]);
  for (const role of ['clerk', 'admin'] as const) {
    const names = host.tools({ role }).map((tool) => tool.name);
    printLine(role, `sees ${names.join(', ')}`);
  }
  const { messages } = await host.run(
    client,
    { ...settings, messages: [userMessage('Refund 9 euros, and then 120 euros.')] },
    { context: { role: 'clerk' }, approve: () => ({ approved: false, reason: 'Too large.' }) },
  );
  printConversation(messages);
}

void main();
