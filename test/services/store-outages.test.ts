// It needs no server, but holds over a hundred conversations, which is too slow for `npm test`.
import { memoryStore } from 'toolhost';
import { desk, resultsIn, saidIn } from '../conversations/stores/desk';
import { ended, pass, through, useFakeClock } from '../conversations/stores/faults';

useFakeClock();

describe.each(['before', 'after'])('an outage that begins %s an operation takes effect', (when) => {
  /** A conversation with each kind of call, whose user tries each step again until it works. */
  async function converse(failAt: number) {
    let [operations, backAt] = [0, 0];
    const store = through(memoryStore(), async (_, operation) => {
      if (operations++ === failAt) {
        backAt = Date.now() + 2000;
        if (when === 'after') await operation();
      }
      if (Date.now() < backAt) throw new Error('No route.');
      return operation();
    });
    const { chat, tools, messagesOf } = desk(store);
    const insist = async <T>(step: () => Promise<T>): Promise<T> =>
      ended(step(), 1000).catch((error) => {
        expect(error).toMatchObject({
          code: 'STORE_DOWN',
          message: 'The conversation store failed: No route.',
        });
        return insist(step);
      });
    const send = (text: string) => insist(() => chat.send('c', text, { messageId: text }));

    await send('pay A');
    const [shipment] = (await send('ship B')).running;
    const [refund] = (await send('refund C')).pending;
    const finishReport = tools.hold();
    await send('report D');
    await insist(() => chat.decide('c', { [refund!.id]: true }));
    finishReport();
    await insist(() => chat.complete('c', shipment!.id, 'Shipped B'));
    await send('Thanks.');
    await pass(10_000, 1000);
    const messages = await insist(() => messagesOf('c'));
    await ended(chat.close());
    return { operations, ran: tools.ran, said: saidIn(messages), results: resultsIn(messages) };
  }

  test('loses nothing and repeats nothing, whichever operation it is', async () => {
    const { operations } = await converse(-1);
    expect(operations).toBeGreaterThan(40);
    for (let failAt = 0; failAt < operations; failAt++) {
      const { ran, said, results } = await converse(failAt);
      expect({ failAt, ran: ran.sort(), said, results: results.sort() }).toEqual({
        failAt,
        ran: ['pay A', 'refund C', 'report D', 'ship B'],
        said: ['pay A', 'ship B', 'refund C', 'report D', 'Thanks.'],
        results: ['Paid A', 'Refunded C', 'Reported D', 'Shipped B'],
      });
    }
  });
});
