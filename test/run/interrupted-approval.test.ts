import { memoryLedger, Param, Tool, ToolHost } from 'toolhost';
import { fakeClaude, reply, toolUse } from 'toolhost/testing';
import { ask, rejection } from '../support/conversation';
import { lastResults, note, refund, shop } from './support';

const done = () => fakeClaude([reply('Ok.')]).client;
const asking = (...calls: any[]) => fakeClaude([reply(...calls), reply('Ok.')]).client;

function steps() {
  const ran: string[] = [];
  class Steps {
    @Tool({ description: 'A step.', sequential: true, needsApproval: true })
    step(@Param('name') name: string) {
      ran.push(name);
      return `did ${name}`;
    }
  }
  const calls = ['a', 'b'].map((name) => toolUse('step', { name }, name));
  return { ran, calls, host: new ToolHost([Steps], { ledger: memoryLedger() }) };
}

test.each<[unknown, string[]]>([
  [true, ['a', 'edited']],
  [false, ['a']],
])('an approval that waits its turn, followed by %s, runs %j', async (later, effects) => {
  const { host, ran, calls } = steps();
  const { state } = await host.run(asking(...calls), ask());
  const held = await host.resume(done(), state, {
    decisions: { b: { approved: true, input: { name: 'edited' } } },
  });
  await host.resume(done(), held.state, { decisions: { a: true, b: later as boolean } });
  expect(ran).toEqual(effects);
});

test('what is done is stored before an inline approver is asked again', async () => {
  const { host, calls } = steps();
  let last = '';
  const storedAtAsk: boolean[] = [];
  const approve = () => storedAtAsk.push(last.includes('did a')) > 0;
  await host.run(asking(...calls), ask(), {
    approve,
    onState: (state) => (last = JSON.stringify(state)),
  });
  expect(storedAtAsk).toEqual([false, true]);
});

test('a message after an aborted resume declines the calls that had not begun', async () => {
  const { host, ran } = shop({ ledger: memoryLedger(), concurrency: 1 });
  const { state } = await host.run(asking(refund(500), note('behind')), ask());
  const controller = new AbortController();
  const onEvent = ({ type }: any) => type === 'tool_result' && controller.abort();
  const error = await rejection(
    host.resume(done(), state, { decisions: { r1: true }, signal: controller.signal, onEvent }),
  );
  const result = await host.resume(done(), error.state, { message: 'Stop' });
  expect([ran, lastResults(result)]).toEqual([
    ['refund 500'],
    ['refunded 500 EUR', expect.stringContaining('did not run')],
  ]);
});

test('an approval that a state carries needs a ledger too', async () => {
  const { host, ran } = shop();
  const onState = ({ calls }: any) =>
    calls.length > 0 && Promise.reject(new Error('Store is down'));
  const { state } = await rejection(
    host.run(asking(refund(500)), ask(), { approve: () => true, onState }),
  );
  await expect(host.resume(done(), state)).rejects.toThrow('needs a ledger');
  expect(ran).toEqual([]);
});

test('giving up on a call that runs elsewhere does not say that it did not run', async () => {
  const ledger = memoryLedger();
  await ledger.claim('r1', { approved: true }, 60_000);
  const result = await shop({ ledger }).host.dispatch(refund(500), {
    approve: () => true,
    signal: AbortSignal.timeout(200),
  });
  expect(result.content).toContain('may have taken effect');
});
