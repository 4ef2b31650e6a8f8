import { memoryLedger, Tool, ToolHost, type HostOptions } from 'toolhost';
import { fakeClaude, reply, toolUse } from 'toolhost/testing';
import { ask, rejection, sleep, stored } from '../../support/conversation';

const done = () => fakeClaude([reply('Ok.')]).client;
/** A call of the tool that its id names, as in `pay2`. */
const calling = (...ids: string[]) => reply(...ids.map((id) => toolUse(id.slice(0, -1), {}, id)));
const idsOf = (calls: readonly { id: string }[]) => calls.map(({ id }) => id);

function bank(options: HostOptions = {}, { isPayGuarded = true } = {}) {
  const ran: string[] = [];
  const rules = { isSendGuarded: false, onLook: () => {} };
  class Bank {
    @Tool({ description: 'Pays.', needsApproval: isPayGuarded }) pay() {}
    @Tool({ description: 'Closes.', needsApproval: true, sequential: true }) close() {}
    @Tool({ description: 'Sends.', needsApproval: () => rules.isSendGuarded, idempotent: true })
    send() {}
    @Tool('Mails.') mail() {}
    @Tool({ description: 'Scans.', readOnly: true, sequential: true }) scan() {}
    @Tool({ description: 'Looks.', readOnly: true }) look() {
      rules.onLook();
    }
  }
  const host = new ToolHost([Bank], {
    ledger: memoryLedger(),
    asyncTools: true,
    middleware: [(call, next) => (ran.push(call.id), next())],
    ...options,
  });
  const start = (...ids: string[]) => host.run(fakeClaude([calling(...ids)]).client, ask());
  const keep = (state: any, ...replies: any[]) =>
    host.resume(fakeClaude(replies).client, state, { message: 'News?', pending: 'keep' });
  return { host, ran, rules, start, keep };
}

describe('behind a call that awaits approval', () => {
  test.each<[string, string[], string[]]>([
    ['an approved call runs', ['pay1', 'pay2', 'mail3'], ['pay2']],
    ['an approved sequential call waits', ['pay1', 'close2'], []],
    ['an approved call waits for a sequential one', ['close1', 'pay2'], []],
    ['and so for one further back', ['close1', 'pay0', 'pay2'], []],
  ])('%s', async (_, ids, expected) => {
    const { host, ran, start } = bank();
    const { state } = await start(...ids);
    const decisions = { [ids.find((id) => id.endsWith('2'))!]: true };
    const { calls } = await host.resume(done(), state, { decisions });
    expect([ran, idsOf(calls)]).toEqual([expected, expected]);
  });

  test('a denial is answered at once, even of a sequential call', async () => {
    const { host, start } = bank();
    const { state } = await start('close1', 'close2');
    const { calls } = await host.resume(done(), state, { decisions: { close2: false } });
    expect(calls).toMatchObject([{ id: 'close2', outcome: 'rejected' }]);
  });

  test('only a parallel read runs, and nothing else is stored as started', async () => {
    const { host, ran } = bank();
    const states: any[] = [];
    const { client } = fakeClaude([calling('pay1', 'look2', 'mail3', 'scan4')]);
    await host.run(client, ask(), { onState: (state) => states.push(state) });
    const started = states.flatMap(({ calls }) =>
      calls.filter((call: any) => call.stage === 'started'),
    );
    expect([ran, started.map(({ block }) => block.id)]).toEqual([['look2'], ['look2']]);
  });

  test('a call waits for an inline answer, though a deploy has dropped needsApproval', async () => {
    const { state } = await bank().start('pay1', 'mail2');
    const later = bank({}, { isPayGuarded: false });
    let before: string[] | undefined;
    const approve = () => sleep(5).then(() => ((before = [...later.ran]), true));
    await later.host.resume(done(), state, { approve });
    expect([before, later.ran.toSorted()]).toEqual([[], ['mail2', 'pay1']]);
  });

  test('an abort answers nothing, so the calls still run after the decision', async () => {
    const { host, ran, rules } = bank();
    const controller = new AbortController();
    rules.onLook = () => controller.abort();
    const { client } = fakeClaude([calling('pay1', 'look2', 'mail3')]);
    const { state } = await rejection(host.run(client, ask(), { signal: controller.signal }));
    await host.resume(done(), state, { decisions: { pay1: true } });
    expect(ran.toSorted()).toEqual(['look2', 'mail3', 'pay1']);
  });
});

test.each([undefined, () => true])(
  'each guarded call is announced once, and then its question (approve: %p)',
  async (approve) => {
    const events: string[] = [];
    const { client } = fakeClaude([calling('pay1', 'pay2'), reply('Ok.')]);
    await bank().host.run(client, ask(), {
      approve,
      onEvent: (event) => {
        if (event.type === 'tool_call' || event.type === 'approval')
          events.push(`${event.type} ${event.id}`);
      },
    });
    expect(events).toEqual(['tool_call pay1', 'approval pay1', 'tool_call pay2', 'approval pay2']);
  },
);

describe('no further call is begun', () => {
  test('once the ledger has failed', async () => {
    const ledger = memoryLedger();
    const { host, ran, start } = bank({ ledger, concurrency: 1 });
    const { state } = await start('pay1', 'mail2');
    jest.spyOn(ledger, 'claim').mockRejectedValueOnce(new Error('Down'));
    await rejection(host.resume(done(), state, { decisions: { pay1: true } }));
    expect(ran).toEqual([]);
  });

  test('once a write of the state has failed, though the next would succeed', async () => {
    const { host, ran } = bank();
    const onState = jest.fn().mockRejectedValueOnce(new Error('Conflict'));
    const error = await rejection(
      host.run(fakeClaude([calling('mail1')]).client, ask(), { onState }),
    );
    expect([error.cause.message, ran]).toEqual(['Conflict', []]);
  });

  test('and nobody is asked, once the run is aborted', async () => {
    const { host, rules } = bank({ concurrency: 1 });
    const controller = new AbortController();
    rules.onLook = () => controller.abort();
    const onEvent = jest.fn();
    const { client } = fakeClaude([calling('look1', 'pay2')]);
    const { calls } = await rejection(
      host.run(client, ask(), { signal: controller.signal, onEvent }),
    );
    const announced = onEvent.mock.calls.flat().filter(({ type }) => type === 'tool_call');
    expect([idsOf(announced), calls[1]]).toMatchObject([['look1'], { outcome: 'aborted' }]);
  });
});

test('a call that another process holds is stored as started when this one gives up', async () => {
  const ledger = memoryLedger();
  const { host, start } = bank({ ledger });
  const { state } = await start('pay1');
  await ledger.claim(`${state.id}:pay1`, { approved: true }, 60_000);
  const options = { decisions: { pay1: true }, signal: AbortSignal.timeout(20) };
  const error = await rejection(host.resume(done(), state, options));
  const other = bank();
  const { calls } = await other.host.resume(done(), stored(error.state));
  expect([calls[0]!.outcome, other.ran]).toEqual(['unknown', []]);
});

test('a call that may have run stays so through an abort before its retry', async () => {
  const states: any[] = [];
  const { client } = fakeClaude([calling('mail1'), reply('Ok.')]);
  await bank().host.run(client, ask(), { onState: (state) => states.push(state) });
  const { host, ran } = bank();
  const controller = new AbortController();
  const options = { signal: controller.signal, onState: () => controller.abort() };
  const { state } = await rejection(host.resume(done(), states[1], options));
  const { calls } = await host.resume(done(), state);
  expect([calls[0]!.outcome, ran]).toEqual(['unknown', []]);
});

describe('while calls are kept open', () => {
  test('only the same call is refused as a repeat, and only while it awaits approval', async () => {
    const { host, start, keep } = bank();
    const { state } = await start('pay1', 'close2');
    const repeated = await keep(state, calling('pay3'), reply('Ok.'));
    expect(repeated.calls).toMatchObject([{ id: 'pay3', outcome: 'rejected' }]);

    const decided = await host.resume(done(), repeated.state, { decisions: { close2: true } });
    expect(idsOf((await keep(decided.state, calling('close4'))).pending)).toEqual([
      'pay1',
      'close4',
    ]);
  });

  test('one of them is no repeat of a later call', async () => {
    const { host, rules, start, keep } = bank();
    const { state } = await start('pay1', 'send2');
    const first = await keep(state, reply('Ok.'));
    const decisions = { pay1: true };
    rules.isSendGuarded = true;
    const asked: any = stored(first.state);
    // As if a later reply had made the same call, and that had been put up for approval first.
    const block = toolUse('send', {}, 'send3');
    asked.background.push([{ stage: 'awaiting_approval', block, key: 'send3', reviewedInput: {} }]);
    asked.messages.splice(
      -1,
      0,
      { role: 'assistant', content: [block] },
      {
        role: 'user',
        content: [{ type: 'tool_result', tool_use_id: 'send3', content: '…', status: 'running' }],
      },
    );
    expect(idsOf((await host.resume(done(), asked, { decisions })).pending)).toEqual([
      'send2',
      'send3',
    ]);
  });

  test('a call behind an approved one runs once, however often the state is resumed', async () => {
    const { host, ran, start, keep } = bank();
    const { state } = await keep((await start('pay1', 'mail2')).state, reply('Ok.'));
    for (let resumes = 0; resumes < 2; resumes++)
      await host.resume(done(), state, { decisions: { pay1: true } });
    expect(ran.toSorted()).toEqual(['mail2', 'pay1']);
  });

  test('no result is taken for one that has not begun', async () => {
    const { host, start, keep } = bank();
    const { state } = await keep((await start('pay1')).state, reply('Ok.'));
    await expect(host.resume(done(), state, { results: { pay1: 'paid' } })).rejects.toMatchObject({
      code: 'NO_SUCH_CALL',
    });
  });
});

describe('resume', () => {
  test('refuses a decision on a call that nobody was asked about', async () => {
    const { host, ran, start } = bank();
    const { state } = await start('pay1', 'send2');
    await expect(host.resume(done(), state, { decisions: { send2: true } })).rejects.toMatchObject({
      code: 'NO_SUCH_CALL',
      message: 'No call with the id "send2" waits for a decision.',
    });
    expect(ran).toEqual([]);
  });

  test('runs the calls behind a decided one before a message that comes with the decision', async () => {
    const { host, ran, start } = bank();
    const { state } = await start('pay1', 'mail2');
    await host.resume(done(), state, { decisions: { pay1: true }, message: 'Thanks.' });
    expect(ran.toSorted()).toEqual(['mail2', 'pay1']);
  });

  test('keeps pending calls open only when it is told to', async () => {
    const { host, start } = bank();
    const { state } = await start('pay1', 'pay2');
    await expect(host.resume(done(), state, { message: 'News?' })).rejects.toThrow(
      'Calls are still pending (pay1, pay2).',
    );
  });

  test('with "keep" and nothing pending still pauses for the next call that needs approval', async () => {
    const { host, keep } = bank();
    const { state } = await host.run(done(), ask());
    expect((await keep(state, calling('pay1'))).status).toBe('needs_approval');
  });

  test('declines a pending call that cannot stay open, but only for a message that must go ahead', async () => {
    const { host, ran, start } = bank();
    const state: any = stored((await start('pay1', 'send2')).state);
    // The API takes no running result for a tool that the conversation does not declare.
    state.toolsText = JSON.stringify(
      JSON.parse(state.toolsText).filter(({ name }: any) => name !== 'pay'),
    );
    expect(idsOf((await host.resume(done(), state, { pending: 'keep' })).pending)).toEqual([
      'pay1',
    ]);
    await expect(host.resume(done(), state, { message: 'News?' })).rejects.toThrow('still pending');
    const options = { message: 'News?', pending: 'keep', refresh: false } as const;
    expect([
      (await host.resume(done(), state, options)).calls[0],
      ran.includes('pay1'),
    ]).toMatchObject([{ id: 'pay1', outcome: 'rejected' }, false]);
  });

  test('asks again about a call that version 2 marked as started but gave no decision', async () => {
    const { host, ran, start } = bank();
    const state: any = stored((await start('pay1')).state);
    const { block, key } = state.calls[0];
    Object.assign(state, { version: 2, calls: [{ block, key, shown: {}, started: true }] });
    expect([idsOf((await host.resume(done(), state)).pending), ran]).toEqual([['pay1'], []]);
  });

  test.each([
    ['pay2', ['mail3', 'pay2']],
    ['look1', ['pay2']],
  ])('after an abort, a message with a repeated decision on %s runs %p', async (id, expected) => {
    const { host, ran, start } = bank();
    const { state: paused } = await start('look1', 'pay2', 'mail3');
    const aborted = { decisions: { pay2: true }, signal: AbortSignal.abort() };
    const { state } = await rejection(host.resume(done(), paused, aborted));
    await host.resume(done(), state, { decisions: { [id]: true }, message: 'Go on.' });
    expect(ran.slice(1).toSorted()).toEqual(expected);
  });

  test('refuses a mistyped way to treat pending calls, and says why it declined one', async () => {
    const { host, start } = bank();
    const { state } = await start('pay1');
    const resume = (pending: any) => host.resume(done(), state, { message: 'No.', pending });
    await expect(resume('kep')).rejects.toThrow("pending can only be 'decline' or 'keep'");
    expect(JSON.stringify((await resume('decline')).messages)).toContain('The user moved on');
  });

  test('leaves a call that may have run alone while an earlier one awaits approval', async () => {
    const { host, rules, start } = bank();
    const state: any = stored((await start('pay1', 'send2')).state);
    state.calls[1].stage = 'started';
    rules.isSendGuarded = true;
    const { pending, calls } = await host.resume(done(), state);
    expect([idsOf(pending), calls]).toEqual([['pay1'], []]);
  });

  test('with an approver asks about pending calls, and does not decline them for a message', async () => {
    const { host, ran, start } = bank();
    const { state } = await start('pay1', 'mail2');
    await host.resume(done(), state, { approve: () => true, message: 'Thanks.' });
    expect(ran.toSorted()).toEqual(['mail2', 'pay1']);
  });

  test('takes a result for a call whose process died just after it began, and ignores a repeat', async () => {
    const states: any[] = [];
    const { client } = fakeClaude([calling('look1', 'scan2'), reply('Ok.')]);
    await bank().host.run(client, ask(), { onState: (state) => states.push(state) });
    const { host, ran } = bank();
    const { messages } = await host.resume(done(), states[2], {
      results: { look1: 'again', scan2: 'clean' },
    });
    expect([JSON.stringify(messages[2]).match(/again|clean/g), ran]).toEqual([['clean'], []]);
  });
});
