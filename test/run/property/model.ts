import { checkEffectsTold, checkQueries, checkResultsIn } from './checks';
import { tally } from './facts';
import type { Facts } from './facts';
import type { Hostility } from './hostility';
import { asksForSummary, blocksIn, openServerCalls, text } from './messages';
import type { Plan, PlannedCall, Turn } from './plan';

/** A reply, or the way in which the API fails. */
export type Answer =
  { message: any; breaks?: boolean } | { status: number; error: string; details?: object };

/** Past this many tokens, a conversation that compacts is summarised. */
export const AT_TOKENS = 5000;
export const TOO_LONG = 'prompt is too long: 300 tokens > 200 maximum';

// Each state holds the last reply, so the fields that the loop never reads would only slow it.
const EMPTY = { role: 'assistant', usage: { input_tokens: 10, output_tokens: 5 } };
const saying = (words: string, reason = 'end_turn') => ({
  message: { ...EMPTY, content: [text(words)], stop_reason: reason },
});

/** Claude's side of one conversation. It is scripted, and follows the plan. */
export class Model {
  /** From here on, it only ends its turn. */
  isEnding = false;
  private turns = 0;
  private summaries = 0;
  private serial = 0;

  constructor(
    private readonly plan: Plan,
    private readonly facts: Facts,
    private readonly hostility?: Hostility,
  ) {}

  /** Whether the plan has replies left. */
  get hasMore() {
    return this.turns < this.plan.turns.length;
  }

  answer(request: any): Answer {
    if (request.metadata?.user_id === 'duplicate') return saying('Twice.');
    const objection = this.hostility?.answer(request);
    if (objection) return objection;
    if (asksForSummary(request)) return this.summary();
    const turn = this.isEnding ? undefined : this.plan.turns[this.turns++];
    if (turn?.fault === 'overflow') {
      tally('overflow');
      return { status: 400, error: TOO_LONG };
    }
    if (Number(turn?.fault)) return { status: Number(turn?.fault), error: 'Scripted' };
    const history = blocksIn(request.messages);
    const breaks = turn?.fault === 'stream';
    if (!breaks) checkResultsIn(history, this.facts);
    if (!breaks) checkEffectsTold(history, this.facts);
    const queries = checkQueries(request, history, this.facts);
    return turn
      ? { message: this.play(turn, history, queries, request.container), breaks }
      : saying('Done.');
  }

  private summary(): Answer {
    // The last message must be answered if the API is well.
    const kind =
      (this.isEnding && this.hostility ? undefined : this.plan.summaries[this.summaries++]) ??
      'text';
    tally(`summary: ${kind}`);
    if (kind === 'error') return { status: 401, error: 'Scripted' };
    if (kind === 'overflow') return { status: 400, error: TOO_LONG };
    if (kind === 'cut') return saying('So f', 'max_tokens');
    if (kind === 'empty') return saying(' ');
    if (kind === 'call') {
      const content = [{ type: 'tool_use', id: 'in_summary', name: 'work', input: { n: -1 } }];
      return { message: { ...EMPTY, content, stop_reason: 'tool_use' } };
    }
    this.facts.wasSummarised = true;
    return saying('So far, so good.');
  }

  /** One reply. It finishes or continues the server calls that the history leaves open. */
  private play(turn: Turn, history: any[], queries: string[], container = `box_${this.turns}`) {
    const open = openServerCalls(history);
    const forPause = turn.stop === 'pause_turn' && 'web_search';
    const name = turn.serverCall === 'none' ? forPause : turn.serverCall;
    const id = `srv_${++this.serial}`;
    const opened = name ? [{ type: 'server_tool_use', id, name, input: {} }] : [];
    const code = [...(turn.finishesServerCall ? [] : open), ...opened].find(
      (block) => block.name === 'code_execution',
    );
    const caller = code ? { type: 'code_execution_20260120', tool_id: code.id } : undefined;
    const thinking = () =>
      turn.thinks ? [{ type: 'thinking', thinking: 'Hm', signature: `sig_${++this.serial}` }] : [];
    const refused = turn.fallsBack
      ? [...thinking(), ...turn.calls.map((call) => this.call(call, true)), { type: 'fallback' }]
      : [];
    if (refused.length > 2) tally('fallback after a call');
    const content = [
      ...refused,
      ...thinking(),
      ...(turn.finishesServerCall ? open : []).map((block) => ({
        type: `${block.name}_tool_result`,
        tool_use_id: block.id,
        content: [],
      })),
      ...(turn.stop === 'compaction' ? [{ type: 'compaction', content: 'So far' }] : []),
      text(turn.text),
      ...opened,
      ...turn.calls.map((call) => this.call(call, turn.stop !== 'tool_use', caller)),
      ...(code || turn.stop !== 'tool_use' ? [] : queries).map((kept) => ({
        type: 'tool_use',
        id: `query_${++this.serial}`,
        name: 'query_result',
        input: { id: kept },
        caller: { type: 'direct' },
      })),
    ];
    return {
      ...EMPTY,
      content,
      stop_reason: turn.stop,
      container:
        code || this.facts.isHostile ? { id: container, expires_at: '', skills: null } : null,
      usage: { input_tokens: turn.isLarge ? AT_TOKENS : 10, output_tokens: 5 },
    };
  }

  private call(plan: PlannedCall, isVoid: boolean, caller: object = { type: 'direct' }) {
    const id = plan.id || `toolu_${++this.serial}`;
    if (plan.name === 'wait') {
      const input = plan.ms < 3 ? { timeout_seconds: plan.ms / 1000 } : {};
      return { type: 'tool_use', id, name: 'wait', input, caller: { type: 'direct' } };
    }
    const call = this.facts.add(plan, isVoid);
    call.isFromCode = 'tool_id' in caller;
    const input = { n: String(call.n), amount: plan.isValid ? 1 : [] };
    return { type: 'tool_use', id, name: plan.name, input, caller };
  }
}
