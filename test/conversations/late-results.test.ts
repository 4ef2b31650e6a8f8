import { memoryStore } from 'toolhost';
import { reply, toolUse } from 'toolhost/testing';
import { desk, resultsIn, scripted } from './stores/desk';

describe('while the last reply waits for approval, Claude is told', () => {
  test("an earlier call's outcome, and the waiting call can still be decided", async () => {
    const { chat, tools, claude } = desk(memoryStore());
    await chat.send('c', 'refund A');
    const [a, b] = (await chat.send('c', 'refund B')).pending;
    expect(await chat.decide('c', { [a!.id]: true })).toMatchObject({
      status: 'needs_approval',
      text: 'Noted.',
      pending: [b],
    });
    expect(resultsIn(claude.requests.at(-1)!.messages)).toEqual(['Refunded A']);
    expect(await chat.pending()).toMatchObject([b]);

    expect(await chat.decide('c', { [b!.id]: true })).toMatchObject({ status: 'done' });
    expect(resultsIn(claude.requests.at(-1)!.messages)).toEqual(['Refunded A', 'Refunded B']);
    expect(tools.ran).toEqual(['refund A', 'refund B']);
  });

  test("a background method's result", async () => {
    const { chat, tools, claude, errors } = desk(memoryStore());
    const finish = tools.hold();
    await chat.send('c', 'report A');
    const { pending } = await chat.send('c', 'refund B');
    finish();
    await chat.close();
    expect(resultsIn(claude.requests.at(-1)!.messages)).toEqual(['Reported A']);
    expect(await chat.get('c')).toMatchObject({ pending, finished: [] });
    expect([tools.ran, errors]).toEqual([['report A'], []]);
  });

  test('a result that came while that reply was written', async () => {
    const { chat, tools, claude } = scripted([
      reply(toolUse('report', { order: 'A' })),
      reply('Started.'),
      async () => {
        finish();
        await new Promise(setImmediate);
        return reply(toolUse('refund', { order: 'B' }));
      },
      reply('The report is ready.'),
    ]);
    const finish = tools.hold();
    await chat.send('c', 'Report.');
    expect(await chat.send('c', 'Refund.')).toMatchObject({
      status: 'needs_approval',
      text: 'The report is ready.',
      pending: [{ name: 'refund' }],
    });
    expect(resultsIn(claude.requests.at(-1)!.messages)).toEqual(['Reported A']);
  });
});
