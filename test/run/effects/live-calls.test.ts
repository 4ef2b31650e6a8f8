import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { Tool, ToolHost } from 'toolhost';
import { fakeClaude, reply, toolUse } from 'toolhost/testing';
import { ask, rejection, stored } from '../../support/conversation';
import { lastResults } from '../support';

const done = () => fakeClaude([reply('Ok.')]);

function bank(options: object = {}, hostOptions: object = {}) {
  const payments: ((value: string) => void)[] = [];
  let onBegun = () => {};
  const begun = new Promise<void>((resolve) => (onBegun = resolve));
  class Bank {
    @Tool({ description: 'Pays.', ...options })
    pay() {
      onBegun();
      return new Promise((resolve) => payments.push(resolve));
    }
  }
  return { host: new ToolHost([Bank], hostOptions), payments, begun };
}

/** Starts a run that stores its states, and gives it once a payment is under way. */
async function paying(options?: object, hostOptions?: object, ids = ['p']) {
  const { host, payments, begun } = bank(options, hostOptions);
  const store: any = {};
  const calls = ids.map((id) => toolUse('pay', {}, id));
  const { client } = fakeClaude([reply(...calls), reply('Ok.'), reply('Ok.')]);
  const first = host.run(client, ask(), { onState: (state) => (store.state = stored(state)) });
  await begun;
  return { host, payments, store, first };
}

afterEach(() => jest.restoreAllMocks());

test.each([{}, { idempotent: true }, { background: true }])(
  'a second resume is refused while a call of a tool with %j runs, and its result is kept',
  async (options) => {
    const { host, payments, store, first } = await paying(options);
    const claude = done();
    const onState = jest.fn();
    const second = host.resume(claude.client, store.state, { message: 'Hello?', onState });
    const message = expect.stringContaining('under way (p)');
    await expect(second).rejects.toMatchObject({ code: 'BUSY', message });
    expect([claude.requests, onState.mock.calls, payments.length]).toEqual([[], [], 1]);

    payments[0]!('paid');
    await first;
    const { messages } = await host.resume(claude.client, store.state, { message: 'Hello?' });
    expect(JSON.stringify(messages)).toContain('"content":"paid"');
  },
);

test('a host with no ledger cannot wait for a call that is claimed in a shared one', async () => {
  const { payments, store, first } = await paying();
  const calls = [{ ...store.state.calls[0], ledgerId: 'shared' }];
  const resume = (host: ToolHost) => host.resume(done().client, { ...store.state, calls });
  expect((await rejection(resume(bank().host))).code).toBe('BUSY');

  const result = { type: 'tool_result', tool_use_id: 'p', content: 'paid' };
  const ledger = { claim: () => ({ status: 'finished', result: { result } }), finish() {} };
  expect(lastResults(await resume(bank({}, { ledger }).host))).toEqual(['paid']);
  payments[0]!('paid');
  await first;
});

test("another machine's call counts as live until its timeout, which waits for a free slot", async () => {
  const begun = Date.now();
  const { payments, store, first } = await paying({ timeoutMs: 5000 }, { concurrency: 1 }, [
    'a',
    'b',
  ]);
  const holder = { ...store.state.holder, process: 'other', machine: 'other', pid: 2 ** 22 };
  const state = { ...store.state, holder };
  const { host } = bank();
  const now = jest.spyOn(Date, 'now').mockReturnValue(begun + 9999);
  expect((await rejection(host.resume(done().client, state))).code).toBe('BUSY');
  now.mockReturnValue(holder.until);
  expect(holder.until - begun).toBeLessThan(20_000);
  const unknown = expect.stringContaining('outcome unknown');
  expect(lastResults(await host.resume(done().client, state))).toEqual([unknown, unknown]);

  payments.push = (resolve) => (resolve('paid'), 0);
  payments[0]!('paid');
  await first;
});

test('a call in another process of this machine is live until that process is killed', async () => {
  const child = spawn(process.execPath, [join(__dirname, 'paying-app.js')]);
  try {
    const state = JSON.parse(String(await once(child.stdout, 'data')));
    const { host } = bank();
    expect((await rejection(host.resume(done().client, state))).code).toBe('BUSY');
    child.kill('SIGKILL');
    await once(child, 'exit');
    const result = await host.resume(done().client, state);
    expect(lastResults(result)).toEqual([expect.stringContaining('outcome unknown')]);
  } finally {
    child.kill('SIGKILL');
  }
});

test('a state that a run hands out when it has ended names no holder', async () => {
  const { payments, store, first } = await paying();
  payments[0]!('paid');
  expect([(await first).state, store.state].map((state) => 'holder' in state)).toEqual([
    false,
    false,
  ]);
});
