// Two calls in one reply: they run side by side, and one message answers both.
import { Param, Tool, ToolHost, userMessage } from 'toolhost';
import { reply, toolUse } from 'toolhost/testing';
import { connect, lastResults, settings } from './shared/claude';
import { printConversation } from './shared/print';

// A class that is one tool: its fields are the input.
@Tool('Adds two numbers.')
class Add {
  @Param({ description: 'First addend' }) a!: number;
  @Param({ description: 'Second addend' }) b!: number;

  run(): number {
    return this.a + this.b;
  }
}

async function main(): Promise<void> {
  const client = connect([
    reply(toolUse('add', { a: 10, b: 10 }), toolUse('add', { a: 30, b: 30 })),
    (request) => {
      const [first, second] = lastResults(request);
      return reply(`10 + 10 is ${first}, and 30 + 30 is ${second}.`);
    },
  ]);
  const messages = [userMessage("What's 10 + 10 and what's 30 + 30?")];
  const result = await new ToolHost([Add]).run(client, { ...settings, messages });
  printConversation(result.messages);
}

void main();
