import type Anthropic from '@anthropic-ai/sdk';
import { withinGrace } from '../../call';
import type { HostRuntime } from '../../call';
import { blocksOf, idOf, keptIdOf, quote, ToolError } from '../../core';
import type { Call, CallHooks, JsonObject, LoopState } from '../../core';
import { parsedInput } from '../../input';
import type { ToolInput } from '../../input';
import { previewOf, QUERY_TOOL, runQuery } from '../../query';
import type { QueryInput } from '../../query';
import { callsIn, isResult, toolsOf } from '../../run';
import type { RegisteredTool } from '../../tools';
import { historyRows } from './history-rows';
import type { Shelf } from './shelf';

const HISTORY = 'history';
const PREVIEW_CHARS = { least: 500, most: 8000 };
const ANSWER_CHARS = { least: 2000, most: 20_000 };
const QUERY_TIMEOUT_MS = 60_000;
const MAX_IDS_LISTED = 10;

type Query = QueryInput & { id: string };

let queryInput: ToolInput | undefined;

/** Keeps the large results of one run, and answers its queries. */
export class KeptResults {
  constructor(
    private readonly runtime: HostRuntime,
    private readonly shelf: Shelf,
    /** Gives the conversation as it stands. */
    public currentState: () => LoopState,
  ) {}

  /** The query tool as a request declares it. If the app has a tool of its name, it takes another. */
  definitionFor(state: LoopState): JsonObject {
    const taken = new Set([...this.runtime.registry.names(), ...toolsOf(state).map(nameOf)]);
    let name: string = QUERY_TOOL.name;
    for (let number = 2; taken.has(name); number++) name = `${QUERY_TOOL.name}_${number}`;
    return { ...QUERY_TOOL, name: state.queryTool ?? name };
  }

  /** Whether this is the name under which the conversation declares the query tool. */
  isQuery(name: string): boolean {
    return name === this.currentState().queryTool;
  }

  /** The `keep` hook for one call. */
  keeperOf(call: Call, signal: AbortSignal | null | undefined): CallHooks['keep'] {
    if (this.isQuery(call.block.name)) return undefined;
    return async (text, room) => {
      const state = this.currentState();
      const toolName = this.definitionFor(state).name as string;
      // A slow store must not hold up an abort. The write goes on without us.
      await withinGrace(this.shelf.put(state, idOf(call), text), signal).catch(() => undefined);
      return previewOf(idOf(call), text, { maxChars: within(PREVIEW_CHARS, room), toolName });
    };
  }

  /** The query tool, if that is what a call names. It takes the same path as the host's own. */
  toolOf({ block }: Call): RegisteredTool | undefined {
    if (!this.isQuery(block.name)) return undefined;
    const maxChars = within(ANSWER_CHARS, this.runtime.maxResultChars);
    return {
      where: `The tool ${block.name}`,
      definition: { ...QUERY_TOOL, name: block.name } as Anthropic.Tool,
      // The answer bounds itself, and says how to get the rest.
      options: {
        readOnly: true,
        idempotent: true,
        timeoutMs: QUERY_TIMEOUT_MS,
        maxResultChars: 2 * maxChars,
      },
      input: (queryInput ??= parsedInput(QUERY_TOOL.input_schema as JsonObject, (input) => input)),
      invoke: (query, { signal }) => this.answer(query as Query, maxChars, signal),
    };
  }

  private async answer(query: Query, maxChars: number, signal: AbortSignal): Promise<string> {
    const state = this.currentState();
    if (query.id === HISTORY) {
      if (!state.summarised)
        throw new ToolError('No summary has replaced any message, so you see the whole history.');
      const { text, note } = await historyRows(this.shelf, state, query, signal);
      // By default, the long text of a single row would be taken for the table.
      const ofRows = { ...query, path: query.path || '$' };
      const answer = runQuery(text, ofRows, maxChars - (note ? note.length + 1 : 0));
      return note ? `${answer}\n${note}` : answer;
    }
    const text = await this.shelf.get(state, query.id);
    if (typeof text === 'string') return runQuery(text, query, maxChars);
    if (text === undefined) throw new ToolError(this.whyNotKept(state, query.id));
    throw new ToolError(
      `The result ${quote(query.id)} is gone, since the user has replaced the message that led to its call. ${this.adviceOn(undefined)}`,
    );
  }

  private whyNotKept(state: LoopState, id: string): string {
    const tools = previewedTools([...(state.replaced ?? []), ...state.messages]);
    if (tools.has(id))
      return `The result ${quote(id)} is no longer kept. ${this.adviceOn(tools.get(id))}`;
    const ids = [...tools.keys()].slice(-MAX_IDS_LISTED).map(quote).join(', ');
    const known = ids ? ` The latest previews have these ids: ${ids}.` : '';
    return `No result is kept under the id ${quote(id)}.${known} ${this.adviceOn(undefined)}`;
  }

  private adviceOn(name: string | undefined): string {
    if (name === undefined)
      return 'Call a tool again to get its result only if it changes nothing.';
    const { readOnly, idempotent } = this.runtime.registry.entries.get(name)?.options ?? {};
    return readOnly || idempotent
      ? `It is safe to call ${name} again.`
      : `${name} may change something each time that it runs, so do not call it again only to get the result.`;
  }
}

/** By the id of each preview in some messages, the name of its tool. */
function previewedTools(messages: LoopState['messages']): Map<string, string | undefined> {
  const names = new Map<string, string>();
  const tools = new Map<string, string | undefined>();
  for (const blocks of messages.filter(({ content }) => content).map(blocksOf)) {
    for (const { id, name } of callsIn(blocks)) names.set(id, name);
    for (const result of blocks.filter(isResult)) {
      const id = keptIdOf(result);
      if (id !== undefined) tools.set(id, names.get(result.tool_use_id));
    }
  }
  return tools;
}

function nameOf({ name }: JsonObject): unknown {
  return name;
}

function within({ least, most }: { least: number; most: number }, chars: number): number {
  return Math.min(most, Math.max(least, chars));
}
