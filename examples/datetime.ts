// One tool, and the round trip twice: step by step, then with run().
import type Anthropic from '@anthropic-ai/sdk';
import { assistantMessage, Param, Tool, ToolError, ToolHost, userMessage } from 'toolhost';
import { reply, toolUse, type ScriptEntry } from 'toolhost/testing';
import { connect, lastResults, settings } from './shared/claude';
import { printConversation } from './shared/print';

class ClockTools {
  @Tool('Gives the current date and time, in UTC.')
  getCurrentDatetime(
    @Param('date_format', { description: 'With %Y %m %d %H %M %S', default: '%Y-%m-%d %H:%M:%S' })
    format: string,
  ): string {
    const [Y, m, d, H, M, S] = new Date().toISOString().split(/\D/);
    const parts: Record<string, string | undefined> = { Y, m, d, H, M, S };
    return format.replace(/%(.)/g, (code, letter: string) => {
      const part = parts[letter];
      if (part === undefined) throw new ToolError(`${code} is not a known code.`);
      return part;
    });
  }
}

const host = new ToolHost([new ClockTools()]);
const question = 'What is the exact time, as HH:MM:SS?';

async function byHand(client: Anthropic): Promise<Anthropic.MessageParam[]> {
  // 1. Send the question with the tools.
  const messages: Anthropic.MessageParam[] = [userMessage(question)];
  const tools = host.tools();
  for (;;) {
    const response = await client.messages.create({ ...settings, messages, tools });
    // 2. Keep the whole reply, its tool_use blocks too.
    messages.push(assistantMessage(response));
    // 3. Run the calls. With none, Claude has answered.
    const results = await host.respond(response);
    if (!results) return messages;
    // 4. Answer every id in one user message, and 5. send it all again, with the same tools.
    messages.push(results);
  }
}

async function main(): Promise<void> {
  const exchange = (): ScriptEntry[] => [
    reply('Let me look.', toolUse('get_current_datetime', { date_format: '%H:%M:%S' })),
    (request) => reply(`It is ${lastResults(request).join()} UTC.`),
  ];
  const client = connect([...exchange(), ...exchange()]);
  console.log(`The tool, as Claude sees it:\n${JSON.stringify(host.tools()[0], null, 2)}`);

  console.log('\nBy hand:');
  printConversation(await byHand(client));

  console.log('\nWith run():');
  const result = await host.run(client, { ...settings, messages: [userMessage(question)] });
  printConversation(result.messages);
}

void main();
