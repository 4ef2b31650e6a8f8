// A streamed chat in the terminal. Ctrl-C stops a reply, and Ctrl-D ends the chat.
import { createInterface } from 'node:readline';
import { Ctx, Param, RunError, Tool, ToolHost, userMessage } from 'toolhost';
import type { RunEvent, RunState, ToolContext } from 'toolhost';
import { reply, toolUse, type ScriptEntry } from 'toolhost/testing';
import { connect, lastResults, settings } from './shared/claude';
import { printable } from './shared/print';

const SCRIPTED_TURNS = 500;

class TextTools {
  @Tool('Counts the words in a text.')
  countWords(@Param('text') text: string, @Ctx() ctx: ToolContext): number {
    ctx.progress(`reading ${text.length} characters`);
    return text.match(/\S+/g)?.length ?? 0;
  }
}

// All that the scripted Claude ever does is count the words that you typed.
const scriptedTurn: ScriptEntry = (request) => {
  const [words] = lastResults(request);
  if (words) return reply(`You wrote ${words} words.`);
  // The newest message carries a cache mark, so it is sent as a block.
  const [{ text }] = request.messages.at(-1)!.content as [{ type: 'text'; text: string }];
  return reply('Let me count.', toolUse('count_words', { text }));
};

function show(event: RunEvent): void {
  if (event.type === 'text') process.stdout.write(printable(event.text));
  if (event.type === 'message') process.stdout.write('\n');
  if (event.type === 'progress') console.log(printable(`  ${event.name}: ${event.message}`));
}

async function main(): Promise<void> {
  const client = connect(Array.from({ length: SCRIPTED_TURNS * 2 }, () => scriptedTurn));
  const host = new ToolHost([new TextTools()]);
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  let state: RunState | undefined;
  let turn: AbortController | undefined;
  terminal.on('SIGINT', () => (turn ? turn.abort() : terminal.close()));

  process.stdout.write('> ');
  for await (const message of terminal) {
    turn = new AbortController();
    const options = { onEvent: show, signal: turn.signal };
    try {
      if (message.trim() === '') continue;
      ({ state } = state
        ? await host.resume(client, state, { ...options, message })
        : await host.run(
            client,
            { ...settings, stream: true, messages: [userMessage(message)] },
            options,
          ));
    } catch (error) {
      if (!(error instanceof RunError)) throw error;
      // The history is still valid, so the chat goes on from here.
      ({ state } = error);
      console.log(`\n${printable(error.message)}`);
    } finally {
      turn = undefined;
      process.stdout.write('> ');
    }
  }
  console.log();
}

void main();
