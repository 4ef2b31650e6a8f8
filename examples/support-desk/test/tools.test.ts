import { callTool } from 'toolhost/testing';
import { CUSTOMER_A, CUSTOMER_B } from '../demo/seed';
import { Order } from '../shop/entities/order';
import type { Carrier } from '../shop/providers';
import { startApp } from './start-app';

const address = { street: '2 Example Road', city: 'Example Town', country: 'CA' };

async function signIn(customerId: number, carrier?: Carrier) {
  const app = await startApp([], carrier);
  const context = { customerId, refunds: app.refunds };
  const approve = () => ({ approved: true, by: 'manager@example.com' });
  const text = async (name: string, input = {}) =>
    (await callTool(app.host, name, input, { context, approve })).content as string;
  const json = async (name: string, input = {}) => JSON.parse(await text(name, input));
  return { ...app, text, json };
}

test('an account changes, and never shows its password hash', async () => {
  const { json } = await signIn(CUSTOMER_A);
  const account = { id: 1, name: 'Customer A', email: 'a@example.com', newsletter: true };
  expect(await json('update_account', { newsletter: true })).toEqual(account);
  expect(await json('get_account')).toEqual(account);
});

test('an order shows no hidden field, at any depth', async () => {
  const { json } = await signIn(CUSTOMER_A);
  await json('refund_order', { orderId: 1002, cents: 100, reason: 'Late' });
  const refunds = [{ id: 1, orderId: 1002, cents: 100, reason: 'Late', status: 'paid' }];
  expect(await json('get_order', { orderId: 1002 })).toEqual({
    id: 1002,
    status: 'shipped',
    placedAt: '2025-03-08T00:00:00.000Z',
    totalCents: 15_000,
    address: { street: '1 Example Street', city: 'Example City', country: 'US' },
    trackingNumber: 'PARCEL-1002',
    items: [{ product: 'Chair', priceCents: 15_000 }],
    refunds,
  });
  expect(await json('list_refunds')).toEqual(refunds);
});

test("lists hold only the customer's own rows", async () => {
  const { json, refunds } = await signIn(CUSTOMER_B);
  const refund = { orderId: 1001, cents: 100, reason: 'Late' };
  await refunds.pay(CUSTOMER_A, refund, { approvedBy: 'manager@example.com', idempotencyKey: 'k' });
  expect(await json('list_refunds')).toEqual([]);
  expect(await json('list_orders')).toEqual([
    { id: 2001, status: 'paid', placedAt: '2025-03-05T00:00:00.000Z', totalCents: 4000 },
  ]);
});

test.each([
  ['get_order', {}, 'Error:'],
  ['track_order', {}, 'Error:'],
  ['change_address', { address }, 'Error:'],
  ['refund_order', { cents: 100, reason: 'Late' }, 'Error: The call did not run:'],
])("%s treats another customer's order as missing", async (name, input, prefix) => {
  const { text, database, payOut } = await signIn(CUSTOMER_B);
  const before = await database.manager.find(Order);
  expect(await text(name, { orderId: 1003, ...input })).toBe(`${prefix} You have no order 1003.`);
  expect(await database.manager.find(Order)).toEqual(before);
  expect(payOut).not.toHaveBeenCalled();
});

test('an address must be valid, and changes only before shipping', async () => {
  const { text, json } = await signIn(CUSTOMER_A);
  const nowhere = { ...address, country: 'XX' };
  expect(await text('change_address', { orderId: 1003, address: nowhere })).toMatch(
    /^Error: [^]*address\.country/,
  );
  expect(await text('change_address', { orderId: 1002, address })).toContain(
    'already been shipped',
  );
  expect(await json('change_address', { orderId: 1003, address })).toMatchObject({ address });
});

test('tracking asks the carrier about shipped orders', async () => {
  const { text } = await signIn(CUSTOMER_A, { locate: async (parcel) => `${parcel}: in a van` });
  expect(await text('track_order', { orderId: 1002 })).toBe('PARCEL-1002: in a van');
  expect(await text('track_order', { orderId: 1003 })).toContain('not been shipped');
});

test("the carrier's error goes to the log, and not to Claude", async () => {
  const { text, logError } = await signIn(CUSTOMER_A);
  const answer = await text('track_order', { orderId: 1002 });
  expect(answer).toMatch(/^Error: /);
  expect(answer).not.toMatch(/secret|example\.com/);
  expect(String(logError.mock.calls[0][0])).toContain('secret-key');
});
