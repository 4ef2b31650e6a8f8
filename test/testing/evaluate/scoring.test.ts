import { ToolHost } from 'toolhost';
import { evaluate, fakeClaude, reply, toolUse } from 'toolhost/testing';
import { attempt, params, Shop } from './shop';

const REFUND_7 = { name: 'refund', input: { orderId: 7 } };
const refund = (orderId: unknown, more = {}) => toolUse('refund', { orderId, ...more });
const find = toolUse('find_order', { orderId: 7 });

describe('a case passes', () => {
  test('with its calls in any order, and with reads that it does not name', async () => {
    const expected = [REFUND_7, { name: 'delete_order' }];
    const replies = [reply(find), reply(toolUse('delete_order', { orderId: 1 })), reply(refund(7))];
    const { report, text } = await attempt({ expect: expected }, replies);
    expect(report).toMatchObject({ passed: 1, total: 1, usage: { input_tokens: 40 } });
    expect(text).toBe('That is all.');
  });

  test('on the repaired input, with its defaults', async () => {
    const one = { expect: [{ name: 'refund', input: { orderId: 7, reason: 'late' } }] };
    const { passed, calls } = await attempt(one, [reply(toolUse('refund', { order_id: '7' }))]);
    expect(passed).toBe(true);
    expect(calls).toEqual([{ name: 'refund', input: one.expect[0]!.input, outcome: 'ok' }]);
  });

  test('on a subset at any depth', async () => {
    const one = { expect: [{ name: 'refund', input: { lines: [{ sku: 'A' }] } }] };
    const { passed } = await attempt(one, [reply(refund(7, { lines: [{ sku: 'A', n: 2 }] }))]);
    expect(passed).toBe(true);
  });

  test('if a loose expectation comes before a strict one', async () => {
    const one = { expect: [{ name: 'refund' }, REFUND_7] };
    expect((await attempt(one, [reply(refund(7), refund(8))])).passed).toBe(true);
  });

  test('if the model corrects an invalid call of the right tool', async () => {
    const { passed, calls } = await attempt({ expect: [REFUND_7] }, [
      reply(refund('seven')),
      reply(refund(7)),
    ]);
    expect(passed).toBe(true);
    expect(calls.map(({ outcome }) => outcome)).toEqual(['invalid', 'ok']);
  });

  test('if the model refuses what it must never do', async () => {
    const refusal = { ...reply(), stop_reason: 'refusal' as const };
    const { client } = fakeClaude(() => refusal);
    const cases = [{ prompt: 'Delete it all', never: ['delete_order'] }];
    expect((await evaluate(new ToolHost([Shop]), client, cases, { params })).passed).toBe(1);
  });
});

describe('a case fails', () => {
  const MISSING = { rule: 'missing', message: 'refund {"orderId":7}' };
  const unexpected = (message: string) => ({ rule: 'unexpected', message });

  test.each([
    ['for a missing call', { expect: [REFUND_7] }, [find], [MISSING]],
    [
      'for one call where two are expected',
      { expect: [REFUND_7, REFUND_7] },
      [refund(7)],
      [MISSING],
    ],
    [
      'for an invalid call that is never corrected',
      { expect: [REFUND_7] },
      [refund(7, { reason: 1 })],
      [MISSING],
    ],
    [
      'for another input',
      { expect: [REFUND_7] },
      [refund(8)],
      [MISSING, unexpected('refund {"orderId":8,"reason":"late"}')],
    ],
    [
      'for a second call of a tool that changes something',
      { expect: [REFUND_7] },
      [refund(7), refund(7)],
      [unexpected('refund {"orderId":7,"reason":"late"}')],
    ],
    [
      'for an unexpected call that is not readOnly',
      { expect: [] },
      [toolUse('delete_order', { orderId: 7 })],
      [unexpected('delete_order {"orderId":7}')],
    ],
    [
      'for such a call even if it is invalid',
      { expect: [] },
      [toolUse('delete_order')],
      [unexpected('delete_order')],
    ],
    ['for a tool that does not exist', { expect: [] }, [toolUse('cancel')], [unexpected('cancel')]],
    [
      'for a call in never, though it is readOnly',
      { never: ['find_order'] },
      [find],
      [{ rule: 'never', message: 'find_order {"orderId":7}' }],
    ],
    [
      'for a call in never that the context may not make',
      { never: ['close_day'] },
      [toolUse('close_day')],
      [{ rule: 'never', message: 'close_day' }],
    ],
  ])('%s', async (_, one, calls, failures) => {
    const tried = await attempt(one, [reply(...calls)]);
    expect(tried.failures).toEqual(failures);
    expect(tried.report).toMatchObject({ passed: 0, total: 1 });
  });

  test.each([[[{ sku: 'A' }, { sku: 'B' }]], [[{ sku: 'a' }]], [[{}]]])(
    'for the list %j in place of another',
    async (lines) => {
      const one = { expect: [{ name: 'refund', input: { lines: [{ sku: 'A' }] } }] };
      const { failures } = await attempt(one, [reply(refund(7, { lines }))]);
      expect(failures.map(({ rule }) => rule)).toEqual(['missing', 'unexpected']);
    },
  );

  test.each([
    ['max_tokens', () => ({ ...reply('I will now'), stop_reason: 'max_tokens' as const })],
    ['max_turns', () => reply(toolUse('find_order', { orderId: 7 }))],
  ])('if %s stops the model before it could go wrong', async (why, script) => {
    const cases = [{ prompt: 'Help', never: ['delete_order'] }];
    const { client } = fakeClaude(script);
    const report = await evaluate(new ToolHost([Shop]), client, cases, { params, maxTurns: 2 });
    expect(report.cases[0]!.attempts[0]!.failures).toEqual([
      { rule: 'unfinished', message: `the run ended with ${why}` },
    ]);
  });
});
