export const text = (words: string) => ({ type: 'text', text: words });

export function blocksIn(messages: readonly any[]): any[] {
  const blocks = [];
  for (const { content } of messages) {
    if (typeof content === 'string') blocks.push(text(content));
    else blocks.push(...content);
  }
  return blocks;
}

export function asksForSummary({ messages }: any): boolean {
  return blocksIn(messages.slice(-1)).at(-1).text?.includes('Write a summary') === true;
}

/** The server calls in a history that have no result yet. */
export function openServerCalls(history: any[]) {
  return history.filter(
    ({ type, id }) =>
      type === 'server_tool_use' && !history.some((other) => other.tool_use_id === id),
  );
}
