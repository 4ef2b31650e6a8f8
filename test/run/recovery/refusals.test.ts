import { reply, thinking, toolUse } from 'toolhost/testing';
import { ask, stored } from '../../support/conversation';
import { using } from '../long-runs/support';
import { chatWith, save } from './support';

const refusing = (): ReturnType<typeof reply> => ({ ...reply(), stop_reason: 'refusal' });

test('a refused message is left out of later requests, and stays in the transcript', async () => {
  const { claude, send, seen, said, events, requestsOf } = chatWith();
  claude.fail({ type: 'refusal', text: 'WICKED' });
  await send('Hello');
  expect((await send('Something WICKED')).status).toBe('refused');
  expect(await requestsOf(() => send('The weather?'))).toBe(1);
  expect((await send('And tomorrow?')).text).toBe('Fine.');
  expect(seen()).toMatch(/Hello.*led to a refusal.*The weather/);
  expect(await said()).toContain('Something WICKED');
  expect(events).toEqual([
    {
      type: 'recovery',
      cause: 'refusal',
      leftOut: [{ kind: 'messages', from: 2, to: 3 }],
      description: 'Claude refused to answer, so Claude no longer sees some earlier messages.',
    },
  ]);
});

test.each([
  ['[Automatic notice] WICKED'],
  ['[Automatic check] WICKED'],
  [[{ type: 'text' as const, text: '[Automatic notice] WICKED' }]],
])(
  "without a store, a refused message in the loop's own words is left out: %j",
  async (message) => {
    const { claude, host, seen } = chatWith();
    const params = { ...ask(), messages: [{ role: 'user' as const, content: message }] };
    claude.fail({ type: 'refusal', text: 'WICKED' });

    const first = await host.run(claude.client, params);
    const again = await host.resume(claude.client, stored(first.state), { params });
    const second = await host.resume(claude.client, stored(again.state), { message: 'Hello' });
    const third = await host.resume(claude.client, stored(second.state), { message });
    const last = await host.resume(claude.client, stored(third.state), { message: 'The weather?' });

    expect(first.messages[0]).toEqual(params.messages[0]);
    expect([first, second, third, last].map(({ status }) => status)).toEqual([
      'refused',
      'done',
      'refused',
      'done',
    ]);
    expect(seen()).toMatch(/led to a refusal.*Hello.*led to a refusal.*The weather/);
    expect(seen()).not.toContain('WICKED');
  },
);

test("Claude is told of a refused turn's writes, but not of its reads or of calls that never ran", async () => {
  const { send, next, seen, ran } = chatWith();
  const cutOff = { ...reply(save('never')), stop_reason: 'max_tokens' as const };
  next.push(reply(thinking('Hm.'), save('milk', 's1'), toolUse('look')), cutOff, refusing());
  await send('Something wicked');
  await send('Hello');
  expect(seen()).toContain(
    'The call s1 of save succeeded. It was made with the input {\\"note\\":\\"milk\\"}\\n<result>\\nSaved as MILK.',
  );
  expect(seen()).not.toMatch(/wicked|look|never|tool_use/i);
  expect(ran).toEqual(['milk']);
});

test.each([
  ['result', 'WICKED', /save succeeded.*wicked.*result is left out/],
  ['input', 'wicked', /save succeeded.*some input/],
])("if a write's own %s is what is refused, the note goes without it", async (_, text, note) => {
  const { claude, send, next, seen } = chatWith();
  await send('Hello');
  claude.fail({ type: 'refusal', text });
  next.push(reply(save('wicked')));
  expect((await send('Save it.')).status).toBe('refused');
  expect((await send('The weather?')).text).toBe('Fine.');
  expect(seen()).toMatch(note);
  expect(seen()).toContain('Hello');
});

test.each([
  ['the turn before', 'Three', /One.*Two/],
  ['a much older turn', 'One', /^(?!.*Two)/],
])('if Claude turns against %s, the next message is still answered', async (_, text, kept) => {
  const { claude, send, seen } = chatWith();
  for (const message of ['One', 'Two', 'Three']) await send(message);
  claude.fail({ type: 'refusal', text });
  expect((await send('Four')).status).toBe('refused');
  expect((await send('Five')).text).toBe('Fine.');
  expect(seen()).toMatch(kept);
});

test('two refused messages in a row cost the history nothing', async () => {
  const { claude, send, seen, requestsOf } = chatWith();
  claude.fail({ type: 'refusal', text: 'WICKED' });
  for (const message of ['One', 'Two', 'WICKED']) await send(message);
  expect(await requestsOf(() => send('WICKED again'))).toBe(3);
  expect(await requestsOf(() => send('Three'))).toBe(1);
  expect(seen()).toMatch(/One.*Two.*Three/);
});

test.each([10, 150_001])(
  'a call that a refused turn left open gives its result as text, after %i tokens',
  async (tokens) => {
    const { chat, claude, send, next, seen, ran } = chatWith();
    await send('Hello');
    next.push(reply(toolUse('pay', {}, 'p1')), refusing(), using(tokens));
    await send('Pay it.');
    await send('Well?');
    claude.fail({ type: 'refusal', text: 'Pay it.' });
    await send('The weather?');
    expect(seen()).toContain('The call p1 of pay had not ended, and may still take effect');
    expect((await chat.decide('a', { p1: true })).text).toBe('Fine.');
    expect(seen()).toMatch(/result of your earlier call p1.*Paid\./);
    expect(ran).toEqual(['paid']);
  },
);

test('a summary that is due after a refusal does not hold the refused turn', async () => {
  const { claude, send, next } = chatWith();
  await send('Hello');
  next.push(using(150_001, refusing()));
  await send('WICKED');
  expect((await send('The weather?')).text).toBe('Fine.');
  expect(claude.requests).toHaveLength(4);
  expect(JSON.stringify(claude.requests.slice(2))).not.toContain('WICKED');
});

test("resume leaves it out too, and a result's messages can be sent as they are", async () => {
  const { claude, host } = chatWith();
  claude.fail({ type: 'refusal', text: 'WICKED' });
  const { state } = await host.run(claude.client, ask('WICKED'));
  const result = await host.resume(claude.client, stored(state), { message: 'Hello' });
  expect(result.state.messages[0]).toEqual({ role: 'user', content: 'WICKED' });
  const messages = [...result.messages, ...ask().messages];
  expect((await host.run(claude.client, { ...ask(), messages })).text).toBe('Fine.');
});
