import { checkRequest } from 'toolhost/testing';

export const text = (words: string) => ({ type: 'text', text: words });

export function blocksIn(messages: readonly any[]): any[] {
  const blocks = [];
  for (const { content } of messages) {
    if (typeof content === 'string') blocks.push(text(content));
    else blocks.push(...content);
  }
  return blocks;
}

/** A result's text, without its files. */
export function textIn({ content }: any): string {
  return blocksIn([{ content }])
    .map((block) => block.text ?? '')
    .join('');
}

/** All that was really said in a state, with what summaries have replaced. */
export function transcriptOf({ replaced = [], messages, summarised }: any): any[] {
  return [...replaced, ...messages.slice(summarised?.carried)];
}

/** The blocks that a state's requests leave out whole. */
export function leftOutOf({ messages, omittedBlocks = [], omittedTurns = [] }: any): any[] {
  const whole = omittedBlocks.filter(({ inner, keep }: any) => (inner ?? keep) === undefined);
  return [
    ...whole.map(({ at, block }: any) => blocksIn([messages[at]])[block]),
    ...omittedTurns.flatMap(({ from, to }: any) => blocksIn(messages.slice(from, to))),
  ];
}

/** The blocks that were left out of a summary. A state names each by a digest of its text. */
export function leftOutOfSummaries({ replaced, summarised }: any): any[] {
  if (!summarised?.leftOut) return [];
  return blocksIn(replaced).filter((block) => {
    const isCall = block.type === 'tool_use';
    const words = isCall
      ? `[Call of ${block.name}: ${JSON.stringify(block.input)}]`
      : (block.text ?? block.content);
    if (typeof words !== 'string') return false;
    let hash = 0x811c9dc5;
    for (let at = 0; at < words.length; at++)
      hash = Math.imul(hash ^ words.charCodeAt(at), 0x1000193);
    return summarised.leftOut.includes(`${words.length.toString(36)}.${(hash >>> 0).toString(36)}`);
  });
}

/** The open calls of a stored state. */
export function storedCalls({ calls = [], background = [] }: any): any[] {
  return [...calls, ...background.flat()];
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

/** By its text, each tool that has passed `checkRequest`, without its schema and description. */
const passed = new Map<string, object>();

/** What `checkRequest` finds. Schemas are half of a request, so each is checked only until it passes. */
export function problemsOf(body: any) {
  const texts: string[] | undefined = body.tools?.map((tool: object) => JSON.stringify(tool));
  const tools = texts?.map((tool, at) => passed.get(tool) ?? body.tools[at]);
  const problems = checkRequest({ ...body, tools }).join();
  for (const [at, tool] of problems ? [] : (texts ?? []).entries()) {
    if (passed.has(tool) || !body.tools[at].input_schema) continue;
    const { description: _, ...rest } = body.tools[at];
    passed.set(tool, { ...rest, input_schema: { type: 'object' } });
  }
  return problems;
}
