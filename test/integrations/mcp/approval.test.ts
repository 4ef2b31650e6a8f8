import type { Client } from '@modelcontextprotocol/client';
import { memoryLedger, ToolHost, type HostOptions } from 'toolhost';
import { createMcpServer } from 'toolhost/mcp';
import { closeAll, connect, http, PREVIOUS, serveHttp, textOf, YES } from './connections';
import { Shop } from './shop';

const SECRET = 'a test secret of at least 32 bytes';
const NOT_FOR_THIS_CALL = /expired, or is not for this call/;

afterEach(async () => {
  jest.restoreAllMocks();
  await closeAll();
});

async function setUp(hostOptions: HostOptions<string> = {}, approvalSecret?: string) {
  const shop = new Shop();
  const host = new ToolHost<string>([shop], hostOptions);
  const url = await serveHttp(() =>
    createMcpServer(host, {
      approvalSecret,
      context: (request) => request.http!.req!.headers.get('x-user')!,
    }),
  );
  const as = (user: string) => connect(http(url, user), { ask: () => YES });
  return { shop, url, as, client: await as('user-1') };
}

/** One round of a call, so that a test can send the next one itself. */
function round(client: Client, params: object = {}): Promise<any> {
  const call = { name: 'refund', arguments: { cents: 500 }, ...params };
  return client.callTool(call, { allowInputRequired: true });
}

async function answered(client: Client, approval: object = YES) {
  const { requestState } = await round(client);
  return { requestState: requestState as string, inputResponses: { approval } };
}

test('an answer with no question runs nothing, and the user is asked', async () => {
  const { shop, client } = await setUp();
  const result = await round(client, { inputResponses: { approval: YES } });
  expect(result.inputRequests.approval.method).toBe('elicitation/create');
  expect(shop.refunds).toEqual([]);
});

test('an approval is good only for the tool and the input that were shown', async () => {
  const { shop, client } = await setUp();
  const answer = await answered(client);
  await expect(round(client, { ...answer, arguments: { cents: 9000 } })).rejects.toThrow(
    NOT_FOR_THIS_CALL,
  );
  await expect(round(client, { ...answer, name: 'add' })).rejects.toThrow(NOT_FOR_THIS_CALL);
  expect(shop.refunds).toEqual([]);
  expect((await round(client, answer)).content[0].text).toBe('refunded 500');
});

test('an approval after approvalTimeoutMs is a denial', async () => {
  const { shop, client } = await setUp({ approvalTimeoutMs: 60_000 });
  const [first, second] = [await answered(client), await answered(client)];
  expect((await round(client, first)).content[0].text).toBe('refunded 500');
  jest.spyOn(Date, 'now').mockReturnValue(Date.now() + 61_000);
  expect((await round(client, second)).content[0].text).toContain(
    'The time for approving it ran out.',
  );
  expect(shop.refunds).toHaveLength(1);
});

test('a changed state is refused', async () => {
  const { shop, client } = await setUp();
  const answer = await answered(client);
  const [version, body, signature] = answer.requestState.split('.');
  const edited = Buffer.from(body!, 'base64url').toString().replace('"cents":500', '"cents":9000');
  expect(edited).toContain('9000');
  const requestState = [version, Buffer.from(edited).toString('base64url'), signature].join('.');
  await expect(round(client, { ...answer, requestState })).rejects.toThrow(NOT_FOR_THIS_CALL);
  expect(shop.refunds).toEqual([]);
});

test("another principal's approval, or another host's, is refused", async () => {
  const options = { principal: (user: string) => user };
  const [first, second] = [await setUp(options), await setUp(options)];
  const answer = await answered(first.client);
  await expect(round(await first.as('user-2'), answer)).rejects.toThrow(NOT_FOR_THIS_CALL);
  await expect(round(second.client, answer)).rejects.toThrow(NOT_FOR_THIS_CALL);
  expect([...first.shop.refunds, ...second.shop.refunds]).toEqual([]);
});

test("another OAuth client's approval is refused, even for the same user", async () => {
  const { shop, url } = await setUp({ principal: (user) => user });
  const through = (app: string) => connect(http(url, 'user-1', app), { ask: () => YES });
  const answer = await answered(await through('editor'));
  for (const other of ['chat-app', '']) {
    await expect(round(await through(other), answer)).rejects.toThrow(NOT_FOR_THIS_CALL);
  }
  expect(shop.refunds).toEqual([]);
  expect((await round(await through('editor'), answer)).content[0].text).toBe('refunded 500');
});

test('a declined call does not run after a deploy drops needsApproval, nor on replay', async () => {
  const refund = jest.fn(() => 'refunded');
  const unguarded = { name: 'refund', input_schema: { type: 'object' }, run: refund };
  const ledger = memoryLedger();
  const before = await setUp({ ledger }, SECRET);
  const host = new ToolHost([unguarded], { ledger });
  const url = await serveHttp(() => createMcpServer(host, { approvalSecret: SECRET }));
  const after = await connect(http(url), { ask: () => YES });

  const declined = await answered(before.client, { action: 'decline' });
  for (const answer of [declined, declined, { ...declined, inputResponses: { approval: YES } }]) {
    expect((await round(after, answer)).content[0].text).toContain('not approved');
  }
  expect(refund).not.toHaveBeenCalled();
});

test('an approval expires', async () => {
  const { shop, client } = await setUp();
  const answer = await answered(client);
  jest.spyOn(Date, 'now').mockReturnValue(Date.now() + 11 * 60_000);
  await expect(round(client, answer)).rejects.toThrow(NOT_FOR_THIS_CALL);
  expect(shop.refunds).toEqual([]);
});

describe.each([
  ['no ledger', () => ({}), 1],
  ['a ledger', () => ({ ledger: memoryLedger() }), 5],
])('with %s', (_, options, resultCount) => {
  test('an approval sent five times at once runs one call', async () => {
    const { shop, client } = await setUp(options());
    const answer = await answered(client);
    const all = await Promise.allSettled(Array.from({ length: 5 }, () => round(client, answer)));
    const texts = all.map((one) =>
      one.status === 'fulfilled' ? one.value.content[0].text : one.reason.message,
    );
    expect(shop.refunds).toHaveLength(1);
    expect(texts.filter((text) => text === 'refunded 500')).toHaveLength(resultCount);
    expect(texts.filter((text) => /already answered/.test(text))).toHaveLength(5 - resultCount);
  });

  test('a refusal cannot be turned into an approval', async () => {
    const { shop, client } = await setUp(options());
    const refusal = await answered(client, { action: 'decline' });
    await round(client, refusal);
    const second = await round(client, { ...refusal, inputResponses: { approval: YES } }).then(
      (result) => result.content[0].text,
      (error) => error.message,
    );
    expect(second).toMatch(/already answered|not approved/);
    expect(shop.refunds).toEqual([]);
  });
});

test('two clients whose request ids are the same each get their own call', async () => {
  const { shop, client, as } = await setUp({ ledger: memoryLedger() });
  for (const one of [client, await as('user-2')]) await textOf(one, 'refund', { cents: 500 });
  expect(new Set(shop.refunds.map(({ key }) => key)).size).toBe(2);
});

test('hosts that share a secret and a ledger take each other’s answers, and run one call', async () => {
  const ledger = memoryLedger();
  const [first, second] = [await setUp({ ledger }, SECRET), await setUp({ ledger }, SECRET)];
  const answer = await answered(first.client);
  for (const { client } of [second, first]) {
    expect((await round(client, answer)).content[0].text).toBe('refunded 500');
  }
  expect([first.shop.refunds.length, second.shop.refunds.length]).toEqual([0, 1]);
});

test('a secret with no ledger is a definition error', () => {
  expect(() => createMcpServer(new ToolHost([new Shop()]), { approvalSecret: SECRET })).toThrow(
    /approvalSecret and no ledger/,
  );
});

test.each(['', 'short', new Uint8Array(31), 5])('the secret %p is a definition error', (secret) => {
  const host = new ToolHost([new Shop()], { ledger: memoryLedger() });
  expect(() => createMcpServer(host, { approvalSecret: secret as string })).toThrow(
    /approvalSecret must be .* at least 32 bytes\. Make one with/,
  );
});

test('when principal throws, nothing runs and its error stays on the server', async () => {
  const warn = jest.spyOn(process, 'emitWarning').mockImplementation();
  const { shop, client } = await setUp({
    principal() {
      throw new Error('no row in tenants');
    },
  });
  await expect(round(client)).rejects.toThrow(/^The request could not be served\.$/);
  expect(warn).toHaveBeenCalledWith(expect.stringContaining('MCP request'), {
    type: 'ToolhostWarning',
    code: 'REQUEST_FAILED',
    detail: expect.stringContaining('no row in tenants'),
  });
  expect(shop.refunds).toEqual([]);
});

test('when the ledger is down, nothing runs and its error stays on the server', async () => {
  const warn = jest.spyOn(process, 'emitWarning').mockImplementation();
  const ledger = { ...memoryLedger(), claim: () => Promise.reject(new Error('no connection')) };
  const { shop, client } = await setUp({ ledger });
  expect(await textOf(client, 'refund', { cents: 500 })).toBe(
    'Error: The approval of this call could not be recorded, so it did not run.',
  );
  expect(warn).toHaveBeenCalledWith(expect.stringContaining('could not be approved'), {
    type: 'ToolhostWarning',
    code: 'APPROVAL_FAILED',
    detail: expect.stringContaining('no connection'),
  });
  expect(shop.refunds).toEqual([]);
});

test('the question spells out characters that could hide part of the input', async () => {
  const { client } = await setUp();
  const result = await round(client, { arguments: { cents: 500, note: 'é\u202e\u009b\u{e0041}' } });
  expect(result.inputRequests.approval.params.message).toContain('"é\\u202e\\u009b\\udb40\\udc41"');
});

test('a client that cannot be shown a form is told that the call did not run', async () => {
  const { shop, url } = await setUp();
  const urlOnly = await connect(http(url), { capabilities: { elicitation: { url: {} } } });
  const sessionless = await connect(http(url), { revision: PREVIOUS, ask: () => YES });
  for (const client of [urlOnly, sessionless]) {
    expect(await textOf(client, 'refund', { cents: 500 })).toMatch(/needs approval.*did not run/);
  }
  expect(shop.refunds).toEqual([]);
});
