// The desk when the network or the server fails. The replies are the stand-in's.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import type { Page } from 'playwright-core';
import { answers, api, button, call, card, chats, desk, gone, idle, log, look } from './pages';
import { open, orders, refunded, reloadsAlike, say, sees, sent, start, write } from './pages';

const WAITING = 'Waiting for the manager';
const TWO = ['Where is order 1001?', 'Where is order 1002?'];

const unsent = (page: Page) => log(page).getByText('Not sent yet');

async function writeTwoOffline(): Promise<Page> {
  const page = await open();
  await idle(page);
  await page.context().setOffline(true);
  for (const text of TWO) await write(page, text);
  await unsent(page).nth(1).waitFor();
  await sees(page.getByRole('alert'), 'The server cannot be reached.');
  return page;
}

async function bothArrive(page: Page): Promise<void> {
  await sees(answers(page).nth(0), 'was delivered');
  await sees(answers(page).nth(1), 'is on its way');
  await gone(page.getByRole('alert'));
  await reloadsAlike(page);
  assert.deepEqual([await sent(page), await unsent(page).count()], [TWO, 0]);
}

void test('two messages written offline are marked, and Try again sends them in order', async () => {
  const page = await writeTwoOffline();
  await look(page, 'offline', 'Try again');
  // The page also retries by itself. That must fail until the click, or the button would be gone.
  await page.evaluate(() => addEventListener('click', () => (document.title = 'Clicked'), true));
  await page.route('**/api/chat', async (route) =>
    (await page.title()) === 'Clicked' ? route.continue() : route.abort(),
  );
  await page.context().setOffline(false);
  await button(page, 'Try again').click();
  await bothArrive(page);
});

void test('they also outlive a reload', async () => {
  const page = await writeTwoOffline();
  await page.route('**/api/chat*', (route) => route.abort());
  await page.context().setOffline(false);
  await page.reload();
  await unsent(page).nth(1).waitFor();
  await page.unroute('**/api/chat*');
  await page.reload();
  await bothArrive(page);
});

void test('they are sent even if the customer has gone on to a new chat', async () => {
  const page = await open('customer-2');
  await idle(page);
  await page.context().setOffline(true);
  await write(page, 'Where is order 2001?');
  await unsent(page).waitFor();
  await button(page, 'New chat').click();
  await gone(unsent(page));
  await page.context().setOffline(false);
  await chats(page).getByText('Where is order 2001?').click();
  await sees(log(page), 'was delivered');
});

void test('after a send has failed, the page catches up with a decision and the error clears', async () => {
  const page = await open();
  await say(page, 'Refund $9 of order 1001', WAITING);
  await page.route('**/api/chat', (route) => route.abort());
  await write(page, 'Thanks');
  await sees(page.getByRole('alert'), 'The server cannot be reached.');
  const [refund] = await api('manager', 'approvals');
  await api('manager', 'approvals', { ...refund, approved: true });
  await sees(log(page), 'The manager approved it: $9.00 of order 1001 is refunded.');
  await sees(orders(page), '$9.00 refunded');
  await page.unroute('**/api/chat');
  await sees(log(page), 'You are welcome.');
  await gone(page.getByRole('alert'));
  await reloadsAlike(page);
});

void test('a decision during a shutdown gets a plain sentence, and works after the restart', async () => {
  const [customer, manager] = [await open(), await open('manager')];
  await desk.hold('exports');
  await say(customer, 'Refund $8 of order 1002', WAITING);
  await say(customer, 'Export my orders', 'I have started the export.');
  await sees(manager, '1 waiting');

  // The shutdown waits for the export. It has begun once a turn is refused.
  const stopped = desk.stop();
  const probe = { conversationId: 'none', principal: 'customer-1', id: 'none', approved: true };
  while ((await api('manager', 'approvals', probe)).statusCode === 409);
  await button(manager, 'Approve').click();
  await sees(manager.getByRole('alert'), 'The desk is not taking decisions just now.');
  assert.equal(await refunded(1002), 0);
  await desk.hold();
  assert.equal(await stopped, 0);
  await sees(manager, 'Reconnecting…');

  await start();
  await sees(log(customer), 'Your export is ready.');
  await button(manager, 'Approve').click();
  await sees(card(manager, '$8.00'), /^Refunded\.$/);
  await sees(log(customer), 'The manager approved it: $8.00 of order 1002 is refunded.');
  await reloadsAlike(customer);
});

void test('after a kill, an export and an answer show as failed, and can be tried again', async () => {
  const [exporting, asking] = [await open(), await open('customer-2')];
  await desk.hold('exports');
  await say(exporting, 'Export my orders', 'I have started the export.');
  await sees(call(exporting, 'Export your orders'), '60%');
  await desk.hold('exports', 'answers');
  await write(asking, 'Where is order 2002?');
  await sees(answers(asking), 'Let me');
  await desk.stop('SIGKILL');
  await start();

  await sees(call(exporting, 'Export your orders'), 'Failed');
  await sees(asking.getByRole('alert'), 'The answer could not be finished.');
  await reloadsAlike(exporting);
  await reloadsAlike(asking);
  await look(exporting, 'killed-export', 'Export again');
  await look(asking, 'killed-answer', 'Try again');

  await button(exporting, 'Export again').click();
  await sees(log(exporting), 'Your export is ready.');
  await button(asking, 'Try again').click();
  await sees(log(asking), 'is being packed');
  await reloadsAlike(asking);
  assert.deepEqual(await sent(asking), ['Where is order 2002?']);
});
