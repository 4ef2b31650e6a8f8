import fc from 'fast-check';
import { apiError, brokenStream, reply, thinking, toolUse } from 'toolhost/testing';

const weighted = <T>(...choices: [number, T][]) =>
  fc.oneof(...choices.map(([weight, value]) => ({ weight, arbitrary: fc.constant(value) })));

const call = fc.record({
  name: weighted(
    [4, 'work'],
    [4, 'pay'],
    [1, 'look'],
    [1, 'alone'],
    [1, 'pay_alone'],
    [1, 'fail'],
    [1, 'hang'],
    [1, 'missing'],
  ),
  isValid: weighted([7, true], [1, false]),
});

const turn = fc.record({
  fault: weighted<number | 'stream' | undefined>(
    [16, undefined],
    [1, 401],
    [1, 529],
    [1, 'stream'],
  ),
  stop: weighted(
    [14, 'tool_use'],
    ...'end_turn stop_sequence max_tokens max_tokens pause_turn refusal schema_enforcement_failed compaction model_context_window_exceeded novel'
      .split(' ')
      .map((reason): [number, string] => [1, reason]),
  ),
  calls: fc.array(call, { maxLength: 4 }),
  text: fc.constantFrom('', ' ', 'Working 🎉'),
  thinks: fc.boolean(),
  serverCall: weighted<string | undefined>(
    [6, undefined],
    [1, 'web_search'],
    [1, 'code_execution'],
  ),
  finishesServerCall: weighted([3, true], [1, false]),
});

const step = fc.record({
  decisions: fc.array(
    fc.constantFrom<unknown>(true, true, false, undefined, { approved: true, by: 'm' }),
    { minLength: 4, maxLength: 4 },
  ),
  message: fc.boolean(),
  approvesInline: weighted([4, false], [1, true]),
  /** The same decisions, or their opposites, also arrive at a second process. */
  duplicate: weighted<string | undefined>([2, undefined], [1, 'same'], [1, 'opposite']),
  maxTurns: fc.integer({ min: 1, max: 3 }),
  mishap: weighted<string | undefined>(
    [4, undefined],
    [2, 'abort'],
    [1, 'crash after storing'],
    [2, 'crash before storing'],
    [2, 'store fails'],
  ),
  /** Which event the abort comes at, or which `onState` the crash or failure. */
  mishapAt: weighted([2, 1], [4, 2], [2, 3], [1, 4], [1, 5]),
});

/** What Claude replies, and what the app and its machine do, over one conversation. */
export const scenario = fc.record({
  stream: fc.boolean(),
  concurrency: fc.constantFrom(1, 2, 10),
  turns: fc.array(turn, { minLength: 1, maxLength: 6 }),
  steps: fc.array(step, { minLength: 2, maxLength: 5 }),
});

type ValueOf<A> = A extends fc.Arbitrary<infer T> ? T : never;
export type Scenario = ValueOf<typeof scenario>;
export type Step = ValueOf<typeof step>;

let serial = 0;

/** Claude's side of one turn. It finishes or continues the server calls that the request leaves open. */
export function play(planned: ValueOf<typeof turn>, request: any) {
  if (typeof planned.fault === 'number') return apiError(planned.fault);
  const history = request.messages.flatMap(({ content }: any) => content);
  const open = history.filter(
    (block: any) =>
      block.type === 'server_tool_use' &&
      !history.some((other: any) => other.tool_use_id === block.id),
  );
  const needsServerBlock = planned.stop === 'pause_turn' && 'web_search';
  const name = planned.serverCall ?? needsServerBlock;
  const opened = name ? [{ type: 'server_tool_use', id: `srv_${++serial}`, name, input: {} }] : [];
  const code = [...(planned.finishesServerCall ? [] : open), ...opened].find(
    (block) => block.name === 'code_execution',
  );
  const calls = planned.calls.map(({ name: tool, isValid }) => ({
    ...toolUse(tool, isValid ? { amount: '1' } : { amount: [] }),
    ...(code && { caller: { type: 'code_execution_20260120', tool_id: code.id } }),
  }));
  const message = {
    ...reply(
      ...(planned.thinks ? [thinking('Hm')] : []),
      ...(planned.finishesServerCall ? open : []).map((block: any) => ({
        type: `${block.name}_tool_result`,
        tool_use_id: block.id,
        content: [],
      })),
      ...(planned.stop === 'compaction' ? [{ type: 'compaction', content: 'So far' }] : []),
      planned.text,
      ...opened,
      ...calls,
    ),
    stop_reason: planned.stop,
    container: code ? { id: 'box', expires_at: '', skills: null } : null,
  } as any;
  return planned.fault && request.stream ? brokenStream(message) : message;
}
