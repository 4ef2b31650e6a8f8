// The manager's decisions, and what the customer sees of them. The replies are the stand-in's.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { api, button, call, card, chats, clickTwice, desk, log, look, open, orders } from './pages';
import { pressByKeyboard, refunded, reloadsAlike, say, sees, SIZES } from './pages';

const WAITING = 'Waiting for the manager';
const MARKUP = '<img src=x onerror="alert(1)"><b>bold</b>';

void test('a second click on Approve does not pay the next refund, at either width', async () => {
  const [one, two] = [await open(), await open('customer-2')];
  const manager = await open('manager');
  await sees(manager, 'Nothing is waiting');
  for (const [at, size] of [SIZES.wide, SIZES.phone].entries()) {
    await manager.setViewportSize(size);
    await say(one, 'Refund $1 of order 1003', WAITING);
    await say(two, 'Refund $2 of order 2002', WAITING);
    await sees(manager, '2 waiting');
    const [first, second] = [card(manager, 'order 1003'), card(manager, 'order 2002')];
    const place = await second.boundingBox();
    await clickTwice(button(first, 'Approve'), async () => {
      await sees(first, /^Refunded\.$/);
      await sees(manager, '1 waiting');
    });
    assert.deepEqual(await second.boundingBox(), place);
    await button(second, 'Decline').click();
    await sees(second, 'Declined.');
    assert.deepEqual([await refunded(1003), await refunded(2002)], [100 * (at + 1), 0]);
    await sees(manager, '0 waiting');
    await button(manager, 'Clear decided').click();
    await sees(manager, 'Nothing is waiting');
    await sees(log(one), 'The manager approved it');
    for (const page of [one, two]) await button(page, 'New chat').click();
  }
});

void test('a double click on the only Approve says Refunded, and pays once', async () => {
  const [customer, manager] = [await open('customer-2'), await open('manager')];
  await say(customer, 'Refund $5 of order 2001', WAITING);
  await desk.hold('answers');
  // The second click comes when the refund is paid, but the decision has not been answered.
  await clickTwice(button(manager, 'Approve'), () => sees(manager, '0 waiting'));
  await desk.hold();
  await sees(manager.getByRole('status'), /^Refunded\.$/);
  await sees(log(customer), 'The manager approved it: $5.00 of order 2001 is refunded.');
  await reloadsAlike(customer);
  assert.equal(await refunded(2001), 500);
  await manager.reload();
  await sees(manager, 'Nothing is waiting');
});

void test('a chat that the customer has left shows news of a decision, and the orders update', async () => {
  const [customer, manager] = [await open(), await open('manager')];
  await say(customer, 'Refund $7 of order 1002', WAITING);
  await button(customer, 'New chat').click();
  await say(customer, 'Thanks', 'You are welcome.');
  await sees(chats(customer), 'Thanks');
  const old = chats(customer).getByRole('link', { name: 'Refund $7' });
  assert.equal(await old.getByText('New').count(), 0);

  await sees(manager, '1 waiting');
  await pressByKeyboard(manager, 'Approve');
  await sees(old, 'New');
  await sees(orders(customer), '$7.00 refunded');
  await sees(manager, /^Refunded\.$/);
  await customer.reload();
  await sees(old, 'New');
  await look(customer, 'news', 'Send');
  await old.click();
  await sees(log(customer), 'The manager approved it: $7.00 of order 1002 is refunded.');
  await old.getByText('New').waitFor({ state: 'detached' });
});

void test('a decision and an export are announced while a later refund waits', async () => {
  const [customer, manager] = [await open(), await open('manager')];
  await desk.hold('exports');
  await say(customer, 'Refund $3 of order 1001', WAITING);
  await say(customer, 'Export my orders', 'I have started the export.');
  await say(customer, 'Refund $4 of order 1002', WAITING);
  await button(card(manager, '$3.00 of order 1001'), 'Approve').click();
  await sees(log(customer), 'The manager approved it: $3.00 of order 1001 is refunded.');
  await say(customer, 'Refund $6 of order 1003', WAITING);
  await desk.hold();
  await sees(log(customer), 'Your export is ready.');
  await reloadsAlike(customer);
  await sees(call(customer, 'Refund $4.00'), WAITING);
  await button(card(manager, '$4.00 of order 1002'), 'Approve').click();
  await sees(log(customer), 'The manager approved it: $4.00 of order 1002 is refunded.');
});

void test('the manager is warned of the same refund in other words, also once one is paid', async () => {
  const [customer, manager] = [await open('customer-2'), await open('manager')];
  await say(customer, 'Refund $10 of order 2002, a strap is torn', WAITING);
  await sees(manager, '1 waiting');
  assert.equal(await manager.getByText('This may be a repeat.').count(), 0);
  await say(customer, 'I want 10 dollars of my money back for order 2002', WAITING);
  const [first, second] = [card(manager, 'a strap'), card(manager, 'money back')];
  for (const one of [first, second])
    await sees(one, 'This may be a repeat. Also waiting for this order: $10.00.');
  await look(manager, 'manager', 'Approve');
  await button(first, 'Approve').click();
  await sees(second, 'This may be a repeat. Already refunded: $10.00.');
  await sees(first, /^Refunded\.$/);
  await look(manager, 'decided', 'Clear decided');
  await manager.reload();
  await sees(second, 'This may be a repeat. Already refunded: $10.00.');

  // Another manager decides.
  const [other] = await api('manager', 'approvals');
  await api('manager', 'approvals', { ...other, approved: false });
  await sees(second, 'This request no longer waits for a decision.');
});

void test("an emoji at a reason's last character stays whole", async () => {
  const [customer, manager] = [await open(), await open('manager')];
  const start = 'Refund $2 of order 1001 '.padEnd(299, 'x');
  await say(customer, `${start}😀 and more`, WAITING);
  assert.equal(await manager.locator('dd').last().textContent(), `${start}😀`);

  const reason = `${'y'.repeat(299)}😀`;
  await manager.getByRole('textbox').fill(`${reason}!`);
  await button(manager, 'Decline').click();
  await sees(manager.getByRole('alert'), 'A reason can have 300 characters.');
  await manager.getByRole('textbox').press('End');
  await manager.keyboard.press('Backspace');
  await button(manager, 'Decline').click();
  await sees(log(customer), `Reason: ${reason}`);
});

void test("markup stays text: in a message, a title, a result, a refund's reason and a decline's note", async () => {
  const [customer, manager] = [await open(), await open('manager')];
  await say(customer, `${MARKUP} Send order 1003 to ${MARKUP}`, `will go to ${MARKUP}.`);
  await sees(orders(customer), MARKUP);
  await sees(chats(customer), MARKUP);
  await say(customer, `Refund $10 of order 1002 ${MARKUP}`, WAITING);
  await sees(manager, MARKUP);
  await manager.getByRole('textbox').fill(MARKUP);
  await pressByKeyboard(manager, 'Decline');
  await sees(log(customer), `the manager declined the refund. Reason: ${MARKUP}`);
  await sees(call(customer, 'Refund $10.00 of order 1002'), 'Declined');
  await call(customer, 'Change the address').locator('summary').click();
  await sees(call(customer, 'Change the address'), '<b>bold</b>');
  for (const page of [customer, manager]) assert.equal(await page.locator('img, b').count(), 0);
  await look(customer, 'markup', 'Send');
});
