import { Param, Tool, ToolHost, userMessage } from 'toolhost';
import { apiError, evaluate, fakeClaude, reply, thinking, toolUse } from 'toolhost/testing';
import { attempt, params, Shop } from './shop';

const REFUND_7 = { name: 'refund', input: { orderId: 7 } };
const refund = (orderId: unknown, more = {}) => toolUse('refund', { orderId, ...more });
const find = toolUse('find_order', { orderId: 7 });

class Diary {
  @Tool('Books a visit.')
  book(@Param('at', { type: Date }) _at: Date) {}
}

test.each([
  [new Date('2027-01-05T10:00:00Z'), '2027-01-05T10:00:00Z', true],
  ['2027-01-05T10:00:00Z', '2027-01-05T11:00:00+01:00', true],
  ['2027-01-05T10:00:00Z', '2027-01-05T10:00:00+01:00', false],
  ['2027-01-05T10:00:00Z', '2027-01-05T10:00:00.001Z', false],
  ['2027-01-05', '2027-01-05T00:00:00Z', false],
])('whether the time %j is met by %j: %j', async (at, sent, isMet) => {
  const one = { expect: [{ name: 'book', input: { at } }] };
  const tried = await attempt(one, [reply(toolUse('book', { at: sent }))], { sources: [Diary] });
  expect(tried).toMatchObject({ passed: isMet, calls: [{ outcome: 'ok' }] });
});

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

  test('if the API takes its history only without the old thinking', async () => {
    const { client, requests } = fakeClaude([apiError(400, 'Invalid signature'), reply('No.')]);
    const said = { role: 'assistant' as const, content: reply(thinking('Hm.'), 'Hello.').content };
    const prompt = [userMessage('Hi'), said, userMessage('Delete it all')];
    const cases = [{ prompt, never: ['delete_order'] }];
    expect((await evaluate(new ToolHost([Shop]), client, cases, { params })).passed).toBe(1);
    expect(requests.map((one) => JSON.stringify(one).includes('Hm.'))).toEqual([true, false]);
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

  test('if the model answered without a part of the case that the API would not take', async () => {
    const url = 'https://example.com/letter.png';
    const claude = fakeClaude(() => reply('I see no letter.'));
    claude.fail({ type: 'dead_url', url });
    const prompt = [userMessage([{ type: 'image', source: { type: 'url', url } }])];
    const cases = [{ prompt, never: ['delete_order'] }];
    const report = await evaluate(new ToolHost([Shop]), claude.client, cases, { params });
    expect(report.cases[0]!.attempts[0]).toMatchObject({
      text: 'I see no letter.',
      failures: [
        {
          rule: 'unfinished',
          message: expect.stringMatching(/no longer sees 1 file[^]*Unable to download/),
        },
      ],
    });
  });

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
