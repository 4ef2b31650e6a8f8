import { Ctx, memoryLedger, Param, Tool, ToolHost, type ToolContext } from 'toolhost';
import { callTool, fakeClaude, reply, thinking, toolUse } from 'toolhost/testing';
import { ask, rejection, stored, unmarked } from '../../support/conversation';
import { expectValid, lastResults, note, refund, shop } from '../support';

const done = () => fakeClaude([reply('Ok.')]).client;
const fromCode = (block: object) => ({
  ...block,
  type: 'tool_use',
  caller: { type: 'code_execution_20260120', tool_id: 'srv' },
});

describe('a call id that a later turn uses again', () => {
  async function twoRefunds() {
    const { host, ran, contexts } = shop({ ledger: memoryLedger() });
    const { client } = fakeClaude([reply(refund(500)), reply(refund(900)), reply('Ok.')]);
    const first = await host.run(client, ask());
    const second = await host.resume(client, first.state, { decisions: { r1: true } });
    const resume = (decisions: any, state = second.state) =>
      host.resume(client, stored(state), { decisions });
    return { ran, contexts, second, resume };
  }

  test('is pending under another id, so the first decision cannot approve it', async () => {
    const { ran, second, resume } = await twoRefunds();
    expect(second.pending).toMatchObject([{ id: 'r1:2', input: { cents: 900 } }]);
    expect([(await resume({ r1: true })).status, ran]).toEqual(['needs_approval', ['refund 500']]);
  });

  test("runs on its own decision, and Claude gets the result under Claude's id", async () => {
    const { ran, contexts, resume } = await twoRefunds();
    const result = await resume({ 'r1:2': true });
    expect([ran, result.calls[0]!.id]).toEqual([['refund 500', 'refund 900'], 'r1:2']);
    expect(contexts.map((ctx) => ctx.toolUseId)).toEqual(['r1', 'r1:2']);
    expect(contexts[1]!.idempotencyKey).toMatch(RegExp(`^${result.state.id}:r1:2:[\\w-]{16}$`));
    expectValid(result.messages);
    expect((await resume({ 'r1:2': true }, result.state)).status).toBe('done');
    for (const id of ['r1:3', 'r1:0', 'r2:1', 'r1:2x']) {
      await expect(resume({ [id]: true }, result.state)).rejects.toMatchObject({
        code: 'NO_SUCH_CALL',
      });
    }
  });

  test('keeps its id if an older release put it up for approval', async () => {
    const { ran, second, resume } = await twoRefunds();
    const old: any = stored(second.state);
    delete old.calls[0].alias;
    await resume({ r1: true }, old);
    expect(ran).toEqual(['refund 500', 'refund 900']);
  });
});

describe('calls before a fallback block', () => {
  const fallback = { type: 'fallback', from: { model: 'a' }, to: { model: 'b' } };
  const message = () => reply(thinking('No'), 'I will', note('x', 'n1'), fallback, note('x', 'n2'));

  test('are dropped by run, with the thinking', async () => {
    const { host, ran } = shop();
    const { messages } = await host.run(fakeClaude([message(), reply('Ok.')]).client, ask());
    expect(ran).toEqual(['note x']);
    expect((messages[1]!.content as any[]).map((block) => block.id ?? block.type)).toEqual([
      'text',
      'fallback',
      'n2',
    ]);
  });

  test('are not answered by respond', async () => {
    expect((await shop().host.respond(message()))!.content).toMatchObject([{ tool_use_id: 'n2' }]);
  });
});

describe('a decision that is not the last word', () => {
  test('an approval cannot be withdrawn once its call has begun', async () => {
    const approvals: unknown[] = [];
    class Tools {
      @Tool({ description: 'Pays.', needsApproval: true, idempotent: true })
      pay(@Ctx() ctx: ToolContext) {
        approvals.push(ctx.approval);
      }
    }
    const host = () => new ToolHost([Tools], { ledger: memoryLedger() });
    const states: any[] = [];
    const { client } = fakeClaude([reply(toolUse('pay', {}, 'p')), reply('Ok.')]);
    await host().run(client, ask(), {
      approve: () => true,
      onState: (state) => states.push(state),
    });
    const begun = states.find((state) => state.calls[0]?.stage === 'started');
    const { calls } = await host().resume(done(), begun, { decisions: { p: false } });
    expect([calls[0]!.outcome, approvals]).toEqual([
      'ok',
      [{ approved: true }, { approved: true }],
    ]);
  });

  test('a denial that waits its turn cannot be made an approval', async () => {
    const { host, ran } = shop({ ledger: memoryLedger() });
    const { state } = await host.run(fakeClaude([reply(refund(500))]).client, ask());
    const signal = AbortSignal.abort();
    const error = await rejection(host.resume(done(), state, { decisions: { r1: false }, signal }));
    const { calls } = await host.resume(done(), error.state, { decisions: { r1: true } });
    expect([calls[0]!.outcome, ran]).toEqual(['rejected', []]);
  });
});

test('a state with no owner cannot be resumed on a host that has a principal', async () => {
  const { state } = await shop().host.run(done(), ask());
  const { host } = shop({ principal: (user: string) => user });
  await expect(host.resume(done(), state, { context: 'anyone' })).rejects.toMatchObject({
    code: 'NOT_OWNER',
  });
});

test.each([undefined, '', Number.NaN, {}])('a principal of %p starts no run', async (owner) => {
  const { host } = shop({ principal: () => owner as never });
  await expect(host.run(done(), ask())).rejects.toThrow(
    'principal must return a string or a number',
  );
});

describe('allowedCallers', () => {
  const ran: string[] = [];
  beforeEach(() => (ran.length = 0));
  class Tools {
    @Tool({ description: 'A tool.', allowedCallers: ['code_execution_20250825'] }) coded() {
      return ran.push('coded');
    }
    @Tool({ description: 'A tool.', allowedCallers: ['direct'] }) direct() {
      return ran.push('direct');
    }
    @Tool({
      description: 'Pays.',
      allowedCallers: ['direct', 'code_execution_20260120'],
      needsApproval: true,
    })
    pay(@Param('cents') cents: number) {
      return ran.push(`pay ${cents}`);
    }
  }
  const host = new ToolHost([Tools]);
  const contents = async (...blocks: any[]) =>
    (await host.respond(reply(...blocks)))!.content.map(({ content }) => content);

  test('a caller that it leaves out runs nothing, and is told the right way', async () => {
    const unnamed = { ...toolUse('coded'), caller: undefined };
    expect(await contents(toolUse('coded'), unnamed, fromCode(toolUse('direct')))).toEqual([
      'Error: This tool cannot be called directly, so it did not run. Call it from code.',
      'Error: This tool cannot be called directly, so it did not run. Call it from code.',
      'Error: This tool cannot be called from code, so it did not run. Call it directly.',
    ]);
    expect(ran).toEqual([]);
  });

  test('a caller that it names runs the tool, and so does callTool', async () => {
    await contents(fromCode(toolUse('coded')), toolUse('direct'));
    await callTool(host, 'coded');
    expect(ran).toEqual(['coded', 'direct', 'coded']);
  });

  test.each([
    [undefined, 'rejected', []],
    [() => true, 'ok', ['pay 5']],
  ])(
    'a call from code that needs approval, with the approver %p, is %s',
    async (approve, outcome, effects) => {
      const server = { type: 'server_tool_use', id: 'srv', name: 'code_execution', input: {} };
      const first: any = {
        ...reply(server, fromCode(toolUse('pay', { cents: 5 }))),
        container: { id: 'box' },
      };
      const result = await host.run(fakeClaude([first, reply('Ok.')]).client, ask(), { approve });
      expect([result.status, result.calls[0]!.outcome, ran]).toEqual(['done', outcome, effects]);
      expect(/Call the tool directly. It did not run/.test(lastResults(result)[0])).toBe(!approve);
    },
  );
});

test('host.tools({ context }) is an error', () => {
  const { host } = shop();
  expect(() => host.tools({ context: { user: 1 } })).toThrow('write tools(context)');
  expect(host.tools({ context: 1, user: 1 })).toEqual(host.tools({}));
});

test.each([
  [{ params: { system: 'New' } }, 'New'],
  [{ params: { system: 'New' }, refresh: false }, 'Old'],
  [{ params: {} }, 'Old'],
])('a resume with %j sends the system prompt %j', async (options, system) => {
  const { host } = shop();
  const { state } = await host.run(done(), { ...ask(), system: 'Old' });
  const { client, requests } = fakeClaude([reply('Done.')]);
  await host.resume(client, state, { message: 'More', ...options });
  expect(unmarked(requests[0]!.system)).toBe(system);
});
