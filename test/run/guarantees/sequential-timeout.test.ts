import { Ctx, Tool, ToolHost, type ToolContext } from 'toolhost';
import { fakeClaude, reply, toolUse } from 'toolhost/testing';
import { ask, sleep } from '../../support/conversation';
import { lastResults } from '../support';

const REFUSED =
  'Error: The call did not run, because an earlier call of stuck timed out and is still running. Try again later.';

function machine() {
  const ran: string[] = [];
  let stop!: () => void;
  class Machine {
    @Tool({ description: 'Ignores its signal.', sequential: true, timeoutMs: 5 }) stuck() {
      return new Promise<void>((resolve) => (stop = resolve));
    }
    @Tool({ description: 'Obeys its signal.', sequential: true, timeoutMs: 5 })
    polite(@Ctx() { signal }: ToolContext) {
      return new Promise((resolve) => signal.addEventListener('abort', () => setTimeout(resolve)));
    }
    @Tool({ description: 'Ignores its signal.', timeoutMs: 5 }) lookUp() {
      return new Promise(() => undefined);
    }
    @Tool({ description: 'A step.', sequential: true }) step() {
      return ran.push('step');
    }
    @Tool('Reads.') read() {
      return ran.push('read');
    }
  }
  return { ran, host: new ToolHost([Machine]), stop: () => (stop(), sleep(0)) };
}

test('nothing later in the reply starts while a sequential call runs on past its timeout', async () => {
  const { host, ran } = machine();
  const answer = await host.respond(reply(toolUse('stuck'), toolUse('step'), toolUse('read')));
  expect([lastResults({ messages: [answer] }), ran]).toEqual([
    [expect.stringContaining('timed out'), REFUSED, REFUSED],
    [],
  ]);
});

test.each(['polite', 'look_up'])('the timeout of %s holds nothing back', async (name) => {
  const { host, ran } = machine();
  await host.respond(reply(toolUse(name), toolUse('step')));
  expect(ran).toEqual(['step']);
});

test("later turns' sequential calls are refused until it stops, in that conversation only", async () => {
  const { host, ran, stop } = machine();
  const turns = [reply(toolUse('stuck')), reply(toolUse('step'), toolUse('read')), reply('Ok.')];
  const first = await host.run(fakeClaude(turns).client, ask());
  expect([lastResults(first), ran]).toEqual([[REFUSED, '1'], ['read']]);
  const stepping = () => fakeClaude([reply(toolUse('step')), reply('Ok.')]).client;
  await host.run(stepping(), ask());
  await stop();
  await host.resume(stepping(), first.state, { message: 'Again' });
  expect(ran).toEqual(['read', 'step', 'step']);
});

test("the SDK's runner gets the same refusal", async () => {
  const { host, ran } = machine();
  const tools = host.runnableTools();
  const run = (name: string) => tools.find((tool) => tool.name === name)!.run({});
  const [, second] = await Promise.allSettled([run('stuck'), run('step')]);
  expect([second, ran]).toMatchObject([
    { reason: { message: expect.stringContaining('still running') } },
    [],
  ]);
});
