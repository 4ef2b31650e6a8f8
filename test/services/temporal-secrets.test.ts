// With no option set, no guard loses what it reads, and no secret enters a workflow's history.
import { instanceToPlain } from 'class-transformer';
import { ToolError } from 'toolhost';
import { openConversation } from 'toolhost/temporal';
import { reply, toolUse } from 'toolhost/testing';
import { ask, rejection } from '../support/conversation';
import { Customer } from './programs/customer';
import type { WorkerSettings } from './programs/worker';
import { resultsIn } from './support/loopback-claude';
import { usePostgres } from './support/postgres';
import { useTemporal } from './support/temporal';

const temporal = useTemporal();
const postgres = usePostgres();
const { claude, effects } = temporal;
const WITHHELD = '[toolhost:withheld]';
const FIX = 'context: { userId: user.id }';
const copy = structuredClone(new Customer()) as object;
const withdraw = reply(toolUse('withdraw', {}, 'toolu_1'));
const run = (type: string, workflowId: string, args: unknown[]) =>
  temporal.client.workflow.execute(type, { workflowId, taskQueue: temporal.taskQueue, args });

describe('a context', () => {
  class Roles extends Array {}
  const cyclic: any = { customer: new Customer() };
  cyclic.self = cyclic;

  test.each([
    [new Customer(), 'context is an instance of Customer'],
    [{ team: [{ lead: new Customer() }] }, 'context.team.0.lead is an instance of Customer'],
    [cyclic, 'context.customer is an instance of Customer'],
    [{ banned: new Set(['u1']) }, 'context.banned is an instance of Set'],
    [{ expiresAt: new Date(0) }, 'context.expiresAt is an instance of Date'],
    [{ roles: new Roles() }, 'context.roles is an instance of Roles'],
    [{ isSuspended: () => true }, 'context.isSuspended is a function'],
    [{ toJSON: () => ({}) }, 'context.toJSON is a function'],
    [{ lockedUntil: Infinity }, 'context.lockedUntil is Infinity'],
    [Object.defineProperty({}, 'isSuspended', { get: () => true }), 'the property isSuspended'],
    [{ user: copy }, 'context holds "ssn"'],
    [{ session: [{ access_token: 'SECRET' }] }, 'context holds "access_token"'],
    [{ body: '{"password":"SECRET"}' }, 'context holds "password"'],
  ])('is refused before anything is stored: case %#', async (context, cause) => {
    const workflow = temporal.client.workflow.getHandle('refused');
    const error = await rejection(temporal.start({ workflowId: 'refused', context }));
    expect(error.name).toBe('TypeError');
    expect(error.message).toContain(cause);
    expect(error.message).toContain(FIX);
    expect(error.message).not.toContain('SECRET');
    await expect(workflow.describe()).rejects.toThrow('not found');
  });

  test('that is plain data reaches the guard, with ids that an entity hides too', async () => {
    await temporal.worker('main', { bank: true });
    for (const isSuspended of [true, false]) {
      claude.play([withdraw, reply('Done.')]);
      const ids = { id: 7, email: 'ada@example.com', tenantId: 3 };
      const rest = {
        roles: ['a'],
        nextPageToken: 'p2',
        none: undefined,
        bare: Object.create(null),
      };
      await (await temporal.start({ context: { ...ids, ...rest, isSuspended } })).result();
      expect(effects.read()).toEqual(isSuspended ? [] : ['main withdraw']);
    }
  });

  test.each(['carefulParent', 'inline'])(
    "that holds an instance fails an app's own workflow: %s",
    async (how) => {
      await temporal.worker('main', { bank: true });
      const { cause } = await rejection(run('withInstance', how, [how, { params: ask() }]));
      expect(cause.message).toContain('context.member is an instance of Member');
      expect(cause.message).toContain(FIX);
      expect(claude.requests).toEqual([]);
      expect(await temporal.replay([await temporal.history({ workflowId: how })])).toEqual([]);
    },
  );

  test('that holds a secret fails a child before its first request', async () => {
    await temporal.worker('main', { bank: true });
    const input = { params: ask(), context: copy };
    const { cause } = await rejection(run('parent', 'parent', [input]));
    expect(cause.cause.message).toContain('context holds "ssn"');
    expect(claude.requests).toEqual([]);
  });

  test('needs a principal on the host before its conversation can be opened by id', async () => {
    claude.play(() => reply(toolUse('refund', { order: 'A' })));
    await temporal.worker('main');
    const open = ({ workflowId }: { workflowId: string }, principal?: string) =>
      openConversation(temporal.client, workflowId, { principal });
    const started = await temporal.start({ context: { userId: 'u1' } });
    expect(await started.wait()).toMatchObject({ status: 'needs_approval' });

    for (const principal of [undefined, 'u1']) {
      await expect(open(started, principal)).rejects.toMatchObject({
        code: 'NOT_OWNER',
        message: expect.stringMatching(
          /a context but no owner.*principal: \(context\) => context.userId/,
        ),
      });
    }
    const anonymous = await open(await temporal.start());
    await expect(open(anonymous, 'u1')).rejects.toMatchObject({
      code: 'NOT_OWNER',
      message: expect.stringMatching(
        /has no owner.*openConversation\(temporal, workflowId\) alone/,
      ),
    });
    expect(await anonymous.wait()).toMatchObject({ status: 'needs_approval' });
  });
});

describe('results', () => {
  /** Gives each value to a deferred call of `tool`, and gives what Claude got and what was stored. */
  async function complete(tool: string, values: unknown[], settings: Partial<WorkerSettings> = {}) {
    const ids = values.map((_, at) => `toolu_${at}`);
    const input = tool === 'link' ? {} : { order: 'A' };
    claude.play([
      reply(...ids.map((id) => toolUse(tool, input, id))),
      reply('Asked.'),
      reply('Done.'),
    ]);
    const worker = await temporal.worker('main', { backOffice: true, bank: true, ...settings });
    const conversation = await temporal.start();
    await conversation.wait();
    await conversation.resume({
      results: Object.fromEntries(ids.map((id, at) => [id, values[at]])),
    });
    await conversation.result();
    await worker.stop();
    return { got: resultsIn(claude.requests.at(-1)), stored: await temporal.stored(conversation) };
  }

  async function duplicateKey() {
    const { pool } = await postgres.database();
    await pool.query('CREATE TABLE keys (key text PRIMARY KEY)');
    return rejection(pool.query('INSERT INTO keys VALUES ($1), ($1)', ['SECRET-key']));
  }

  test('lose what the default rules withhold before they are sent, and nothing else', async () => {
    const ordinary = {
      id: 1,
      tenantId: 3,
      hasPassword: true,
      nextPageToken: 'p2',
      at: new Date(0),
    };
    const { got, stored } = await complete('ask_bank', [
      { rows: [{ name: 'Ada', password_hash: 'SECRET-hash' }] },
      { customer: copy },
      '{"refresh_token":"SECRET-token","expires":60}',
      { toJSON: () => ({ apiKey: 'SECRET-key' }) },
      ordinary,
    ]);

    expect(stored).not.toContain('SECRET');
    expect(stored).not.toContain('"creditLimit":9000');
    const hidden = { tenantId: WITHHELD, ssn: WITHHELD, creditLimit: WITHHELD };
    expect(got.map((text) => JSON.parse(text))).toEqual([
      { rows: [{ name: 'Ada', password_hash: WITHHELD }] },
      { customer: { ...instanceToPlain(new Customer()), ...hidden } },
      { refresh_token: WITHHELD, expires: 60 },
      { apiKey: WITHHELD },
      { ...ordinary, at: '1970-01-01T00:00:00.000Z' },
    ]);
  });

  test("lose the fields in which a copy of a driver's error quotes a row", async () => {
    const error = { ...(await duplicateKey()) };
    expect(error.detail).toContain('SECRET');
    const { got, stored } = await complete('ask_bank', [{ error }]);
    expect(JSON.parse(got[0]!).error).toMatchObject({ code: '23505', detail: WITHHELD });
    expect(stored).not.toContain('SECRET');
  });

  test("keep what the tool's returns declares, where it declares it", async () => {
    const grants = [{ accessToken: 'shown', refreshToken: 'SECRET-1' }];
    const { got, stored } = await complete('link', [
      { bank: 'N', accessToken: 'SECRET-2', grants },
    ]);
    expect(got).toEqual(['{"bank":"N","grants":[{"accessToken":"shown"}]}']);
    expect(stored).not.toContain('SECRET');
  });

  test("keep what the host's groups expose", async () => {
    const { got, stored } = await complete('ask_bank', [copy], {
      resultGroups: ['finance'],
    });
    expect(JSON.parse(got[0]!)).toMatchObject({ creditLimit: 9000, ssn: WITHHELD });
    expect(stored).not.toContain('SECRET');
  });

  test("store no error's message that the default rule withholds, whatever the host shows", async () => {
    const { pool } = await postgres.database();
    const badNumber = await rejection(pool.query('SELECT $1::int', ['SECRET-number']));
    expect(badNumber.message).toContain('SECRET');
    const duplicate = await duplicateKey();
    const errors = [
      badNumber,
      Object.assign(new Error('Failed with SECRET-params', { cause: duplicate }), { params: [] }),
      new Error(`Could not pay: ${badNumber.message}`, { cause: badNumber }),
      new Error('No answer from https://user:SECRET@bank.example/pay?key=SECRET'),
      new Error('Refused: {"apiKey":"SECRET"}'),
      // As Nest's BadRequestException is made.
      Object.assign(new Error('Invalid'), {
        getStatus: () => 400,
        getResponse: () => ({ errors: { password: 'SECRET' } }),
      }),
      new ToolError('No funds.', { cause: badNumber }),
    ];
    const label = (code: string) => `[DatabaseError ${code}: message withheld]`;
    const byDefault = [
      label('22P02'),
      `[Error: message withheld] (${label('23505')})`,
      `Could not pay: ${label('22P02')}`,
      'No answer from https://bank.example/pay',
      `Refused: {"apiKey":"${WITHHELD}"}`,
      `Invalid (password: ${WITHHELD})`,
      'No funds.',
    ];
    const masked = Array(6).fill('The tool failed because of an internal error.');

    for (const [settings, expected] of [
      [{}, byDefault],
      [{ maskErrors: false }, byDefault],
      [{ maskErrors: true }, [...masked, 'No funds.']],
      [{ hasOnError: true }, byDefault.with(1, 'That exists already.')],
    ] as const) {
      const { got, stored } = await complete('ask_bank', errors, settings);
      expect(got).toEqual(expected.map((text) => `Error: ${text}`));
      expect(stored).not.toContain('SECRET');
    }
  });
});

describe('an error on the worker is logged there, and only its class and code are stored', () => {
  const context = { userId: 'u1' };
  const mcp = { mcp_servers: [{ type: 'url', name: 'docs', url: 'https://docs.example.com/mcp' }] };

  test.each([
    ['principal', '[Error P2025, status 404: message withheld]'],
    ['mcpToken', '[Error P2025, status 404: message withheld]'],
    ['client', expect.stringContaining('[Error P2025, status 404: message withheld]')],
  ] as const)('from the %s', async (leaky, error) => {
    const worker = await temporal.worker('main', { leaky, hasPrincipal: true, hurried: true });
    const conversation = await temporal.start({ context }, mcp);
    await rejection(conversation.result());

    expect(await conversation.status()).toMatchObject({ status: 'failed', error });
    expect(await temporal.stored(conversation)).not.toContain('SECRET');
    await worker.stop('SIGTERM');
    expect(worker.output).toContain('SECRET-key');
  });

  test('from the ledger', async () => {
    claude.play([reply(toolUse('refund', { order: 'A' }, 'toolu_A')), reply('Done.')]);
    const worker = await temporal.worker('main', { leaky: 'ledger', ledgerFailures: 1 });
    const conversation = await temporal.start();
    await conversation.wait();
    await conversation.resume({ decisions: { toolu_A: true } });
    await conversation.result();

    const stored = await temporal.stored(conversation);
    expect(stored).toContain('P2025');
    expect(stored).not.toContain('SECRET');
    await worker.stop('SIGTERM');
    expect(worker.output).toContain('SECRET-key');
  });

  test("but toolhost's own advice is stored whole", async () => {
    await temporal.worker('main', { hasPrincipal: true });
    const { error } = await (await temporal.start({ context: {} })).wait();
    expect(error).toContain('principal must return a string or a number');
  });
});

test.each([
  [{ headers: { 'X-Auth-Token': 'SECRET' } }, 'The header X-Auth-Token'],
  [{ query: { key: 'SECRET' } }, 'The query parameter key'],
])('a credential in requestOptions is refused: %j', async (requestOptions, words) => {
  await expect(temporal.start({ requestOptions })).rejects.toThrow(
    `${words} in requestOptions would be stored in the workflow's history. Set it on the worker's client.`,
  );
});
