import {
  containerIdOf,
  contentOf,
  isProgrammaticCall,
  isServerCall,
  quote,
} from '../request-parts';
import type { Part, RequestParts } from '../request-parts';

/** While a server call or a call from code is pending, the next user turn may hold only results. */
export function* checkPendingCalls({ body, turns }: RequestParts): Iterable<string> {
  const lastReply = turns.findLast(({ role }) => role === 'assistant');
  for (const [index, turn] of turns.entries()) {
    if (turn.role !== 'assistant') continue;
    const programmatic = turn.blocks.filter(({ value }) => isProgrammaticCall(value));
    const [pending] = [...programmatic, ...unfinishedServerCalls(turn.blocks)];
    if (!pending) continue;
    for (const block of turns[index + 1]?.blocks ?? []) {
      if (block.value.type !== 'tool_result') {
        yield `${block.path}: only tool results may follow while ${quote(pending.value.id)} is pending`;
      } else if (programmatic.some(({ value }) => value.id === block.value.tool_use_id)) {
        yield* checkTextOnly(block);
      }
    }
    if (turn === lastReply && programmatic.length > 0 && !containerIdOf(body)) {
      yield `container: must be sent back while the programmatic call at ${pending.path} is pending`;
    }
  }
}

/** The server calls among some blocks that have no result among them. */
export function unfinishedServerCalls(blocks: Part[]): Part[] {
  const finished = new Set(blocks.map(({ value }) => value.tool_use_id));
  return blocks.filter(({ value }) => isServerCall(value) && !finished.has(value.id));
}

function* checkTextOnly(result: Part): Iterable<string> {
  for (const { path, value } of contentOf(result)) {
    if (value.type !== 'text') yield `${path}: a programmatic call's result can hold only text`;
  }
}
