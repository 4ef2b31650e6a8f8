import type Anthropic from '@anthropic-ai/sdk';

/** Text that a terminal shows as it is: a model or a tool must not be able to send it commands. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, '\uFFFD');
}

/** Prints a conversation, a block a line. */
export function printConversation(messages: readonly Anthropic.MessageParam[]): void {
  for (const { role, content } of messages) {
    const speaker = role === 'assistant' ? 'Claude' : 'User';
    if (typeof content === 'string') printLine(speaker, content);
    else for (const block of content) printBlock(speaker, block);
  }
}

/** Prints text after a label, with later lines indented under it. */
export function printLine(label: string, text: string): void {
  console.log(`${label.padEnd(8)}${printable(text).replaceAll('\n', `\n${' '.repeat(8)}`)}`);
}

function printBlock(
  speaker: string,
  block: Exclude<Anthropic.MessageParam['content'], string>[number],
): void {
  if (block.type === 'text') printLine(speaker, block.text);
  if (block.type === 'tool_use')
    printLine('  call', `${block.name}(${JSON.stringify(block.input)})`);
  if (block.type === 'tool_result') {
    const text = typeof block.content === 'string' ? block.content : JSON.stringify(block.content);
    printLine(block.is_error ? '  fail' : '  gives', text);
  }
}
