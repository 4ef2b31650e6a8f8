// The desk with --live, pointed at a scripted Claude on loopback that asks for what it should not get.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer, get, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { after, before, test } from 'node:test';
import { getRequestListener } from '@hono/node-server';
import type { ChatHistory } from 'toolhost/ai-sdk';
import { apiError, fakeClaude, reply, toolUse } from 'toolhost/testing';
import type { WaitingRefund } from '../server/chat/approvals.controller';
import { startDesk, type Desk } from './desk';

const refund = (id: number, cents: number) =>
  toolUse('orders_refund', { id, cents, reason: 'Broken' });
const claude = fakeClaude([
  reply(toolUse('orders_list'), refund(1001, 5000), refund(1001, 5001), refund(2001, 100)),
  reply('Done.'),
  reply(refund(1002, 100), refund(1003, 200)),
  apiError(401),
]);
const listener = getRequestListener((request) => claude.fetch(request), {
  overrideGlobalObjects: false,
});
const api = createServer((request, response) => void listener(request, response));
const data = mkdtempSync(path.join(tmpdir(), 'support-desk-'));
let desk: Desk;

before(async () => {
  await once(api.listen(0, '127.0.0.1'), 'listening');
  desk = await startDesk(['--live', '--port', '0', '--data', data], {
    ANTHROPIC_API_KEY: 'dummy',
    ANTHROPIC_BASE_URL: `http://127.0.0.1:${(api.address() as AddressInfo).port}`,
  });
});

after(async () => {
  await desk?.stop();
  api.close();
  rmSync(data, { recursive: true, force: true });
});

function send(user: string, route: string, body?: object) {
  return fetch(`${desk.url}/api/${route}`, {
    method: body ? 'POST' : 'GET',
    headers: { authorization: `Bearer ${user}`, 'content-type': 'application/json' },
    body: body && JSON.stringify(body),
  });
}

const json = async (...args: Parameters<typeof send>) => (await send(...args)).json();
const status = async (...args: Parameters<typeof send>) => (await send(...args)).status;
const said = (text: string) => ({
  id: 'chat-1',
  message: { id: 'm', role: 'user', parts: [{ type: 'text', text }] },
});

void test('each route keeps out those whom it is not for', async () => {
  assert.equal((await json('customer-1', 'session')).live, true);
  assert.equal(await status('nobody', 'orders'), 401);
  assert.equal(await status('nobody', 'chat', said('Hi')), 401);
  assert.equal(await status('customer-1', 'orders/2001'), 404);
  assert.equal(await status('customer-1', 'approvals'), 403);
  assert.equal(await status('customer-1', 'orders/1001/refunds', { cents: 1, reason: 'No' }), 403);
  assert.equal(await status('customer-1', 'chat', said('x'.repeat(8 * 2 ** 20))), 413);
  const [response] = await once(get(desk.url, { headers: { host: 'other.test' } }), 'response');
  assert.equal((response as IncomingMessage).resume().statusCode, 403);
});

void test("an approved refund is paid once, within the order's total, and only to its owner", async () => {
  await (await send('customer-1', 'chat', said('Refund everything'))).text();
  assert.equal(await status('customer-2', 'chat?id=chat-1'), 403);
  const waiting: WaitingRefund[] = await json('manager', 'approvals');
  assert.deepEqual(
    waiting.map(({ order }) => order?.id),
    [1001, 1001, undefined],
  );

  const outcomes = [];
  for (const call of [waiting[0], ...waiting])
    outcomes.push((await json('manager', 'approvals', { ...call, approved: true })).outcome);
  // The first is decided twice, as by a double click.
  assert.deepEqual(outcomes, ['paid', 'paid', 'failed', 'failed']);
  assert.equal(await status('manager', 'approvals', { ...waiting[0], approved: false }), 409);
  assert.equal((await json('customer-1', 'orders/1001')).refundedCents, 5000);
  assert.equal((await json('customer-2', 'orders/2001')).refundedCents, 0);

  const sent = JSON.stringify(claude.requests[1]!.messages);
  assert.match(sent, /Wool blanket.*more than is left to refund.*You have no order 2001/);
  assert.doesNotMatch(sent, /fraud/i);
});

void test('a refund is reported as paid if it is decided out of order, or Claude then fails', async () => {
  await (await send('customer-1', 'chat', { ...said('Refund two'), id: 'chat-3' })).text();
  const [first, second]: WaitingRefund[] = await json('manager', 'approvals');
  const approve = (call?: WaitingRefund) =>
    json('manager', 'approvals', { ...call, approved: true });
  const paid = async (id: number) => (await json('customer-1', `orders/${id}`)).refundedCents;
  assert.deepEqual([await approve(second), await paid(1003)], [{ outcome: 'paid' }, 200]);
  assert.deepEqual(await approve(first), { outcome: 'paid' });
  assert.deepEqual([await paid(1002), await paid(1003), claude.requests.length], [100, 200, 4]);
});

void test('without --live, the stand-in answers and an export ends by itself', async () => {
  assert.equal(await desk.stop(), 0);
  desk = await startDesk(['--port', '0', '--data', data]);
  assert.equal((await json('customer-1', 'session')).live, false);
  await (await send('customer-1', 'chat', { ...said('Export my orders'), id: 'chat-2' })).text();
  let history: ChatHistory = await json('customer-1', 'chat?id=chat-2');
  while (history.active)
    history = await json('customer-1', `chat?id=chat-2&unless=${history.version}`);
  assert.match(JSON.stringify(history.messages), /"rows":3/);
});

void test('a start that cannot work says why', async () => {
  await assert.rejects(startDesk(['--data', data]), /Another support desk is using/);
  await assert.rejects(startDesk(['--data', data, '--port', 'x']), /--port must be a number/);
  await assert.rejects(startDesk(['--data', data, '--live']), /needs an API key/);
});
