// One customer's visit, step by step, in headless Chromium. The replies are the stand-in's.
import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { after, before, test } from 'node:test';
import { chromium, type Browser, type Locator, type Page } from 'playwright-core';
import { startDesk, type Desk } from './desk';

const MARKUP = '<img src=x onerror="alert(1)"><b>bold</b>';
const SIZES = { wide: { width: 1180, height: 800 }, phone: { width: 360, height: 740 } };

const data = mkdtempSync(path.join(tmpdir(), 'support-desk-'));
const pageErrors: string[] = [];
let desk: Desk;
let browser: Browser;
let customer: Page;
let manager: Page;

before(async () => {
  desk = await startDesk(['--port', '0', '--data', data]);
  browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? '/usr/bin/chromium' });
  customer = await open('customer-1');
  manager = await open('manager');
});

after(async () => {
  await browser?.close();
  await desk?.stop();
  rmSync(data, { recursive: true, force: true });
});

async function open(account: string): Promise<Page> {
  const page = await browser.newPage({ viewport: SIZES.wide });
  page.on('pageerror', (error) => pageErrors.push(error.message));
  await page.goto(`${desk.url}/?as=${account}`);
  return page;
}

const log = (page = customer) => page.getByRole('log');
const idle = (page = customer) => page.locator('[role=log][aria-busy=false]').waitFor();
const sees = (where: Page | Locator, text: string | RegExp) =>
  where.getByText(text).last().waitFor();
const call = (title: string) => customer.locator('.call', { hasText: title }).last();

/** Waits until the page has had its scroll and resize events, which come with the next frame. */
const painted = () =>
  customer.evaluate(async () => {
    for (let frame = 0; frame < 2; frame++) await new Promise(requestAnimationFrame);
  });

/** Types a message, with no click, and waits for the end of its answer. */
async function say(text: string, answer: string | RegExp, page = customer) {
  await idle(page);
  await page.keyboard.type(text);
  await page.keyboard.press('Enter');
  await sees(page.getByRole('article', { name: 'Assistant' }), answer);
  await idle(page);
}

/** Presses Tab until a button has the focus, and then Enter. */
async function pressByKeyboard(page: Page, name: string) {
  for (
    let tabs = 0;
    (await page.evaluate(() => document.activeElement?.textContent)) !== name;
    tabs++
  ) {
    assert.ok(tabs < 40, `Tab does not reach "${name}".`);
    await page.keyboard.press('Tab');
  }
  await page.keyboard.press('Enter');
}

/** Checks that a page fits both widths, and keeps its pictures in build/screenshots. */
async function look(page: Page, name: string, control: string) {
  for (const size of ['phone', 'wide'] as const) {
    await page.setViewportSize(SIZES[size]);
    await page.screenshot({ path: path.join(__dirname, `../screenshots/${name}-${size}.png`) });
    const tooWide = await page.evaluate(() =>
      Array.from(document.querySelectorAll('html, .log')).some(
        (box) => box.scrollWidth > box.clientWidth,
      ),
    );
    assert.equal(tooWide, false);
    const box = (await page.getByRole('button', { name: control, exact: true }).boundingBox())!;
    assert.ok(box.x + box.width <= SIZES[size].width && box.y + box.height <= SIZES[size].height);
  }
}

void test('the page says that it is not Claude, and the manager has nothing to do', async () => {
  await sees(customer, 'This is not Claude.');
  await sees(customer, 'How can we help?');
  await sees(manager, 'Nothing is waiting');
  await look(customer, 'start', 'Send');
});

void test('the customer chats, and sees the tool call', async () => {
  await say('Sing me a song', /I am a stand-in.*Try “Show my orders”/);
  await say('Where is order 1002?', 'Order 1002 (Wool blanket, $129.00) is on its way.');
  await sees(call('Look up order 1002'), 'Done');
  assert.match((await call('Look up order 1002').textContent())!, /"totalCents": 12900/);
  assert.doesNotMatch((await log().textContent())!, /fraud/i);
});

void test('a refund waits, and the customer goes on chatting', async () => {
  await say('Refund order 1001, it arrived broken', 'Waiting for the manager');
  await Promise.all([
    say('Export my orders', 'I have started the export.'),
    sees(call('Export your orders'), /[3-9]0%/),
  ]);
  await look(customer, 'customer', 'Send');
  await say('Thanks', 'You are welcome.');
  await sees(call('Refund $80.00 of order 1001'), 'Waiting for the manager');
});

void test('the export ends by itself, and can be downloaded', async () => {
  await sees(log(), 'Your export is ready.');
  const download = customer.waitForEvent('download');
  await pressByKeyboard(customer, 'Download orders.csv');
  const lines = readFileSync(await (await download).path(), 'utf8')
    .trim()
    .split('\n');
  assert.deepEqual(
    lines.map((line) => line.split(',')[0]),
    ['order', '1001', '1002', '1003'],
  );
});

void test('the newest message stays in view when a keyboard takes half of a phone', async (t) => {
  t.after(() => customer.setViewportSize(SIZES.wide));
  await idle();
  await log().evaluate((box) => box.scrollTo(0, box.scrollHeight));
  await painted();
  await customer.setViewportSize({ ...SIZES.phone, height: 420 });
  await customer.waitForFunction(() => innerHeight === 420);
  await painted();
  const box = (await log().boundingBox())!;
  const newest = (await customer.getByRole('article').last().boundingBox())!;
  assert.ok(newest.y + newest.height <= box.y + box.height);
});

void test('it also stays in view when the log shrinks in the frame in which it scrolled', async () => {
  const gap = await log().evaluate(async (box) => {
    const frames = async () => {
      for (let frame = 0; frame < 2; frame++) await new Promise(requestAnimationFrame);
    };
    box.scrollTo(0, box.scrollHeight - box.clientHeight - 20);
    await frames();
    box.scrollTo(0, box.scrollHeight);
    box.style.maxHeight = '150px';
    await frames();
    const below = box.scrollHeight - box.scrollTop - box.clientHeight;
    box.style.maxHeight = '';
    return below;
  });
  assert.ok(gap < 2, `${gap} pixels are out of view.`);
});

void test('the waiting refund and the history survive a restart', async () => {
  const shown = await log().innerText();
  assert.equal(await desk.stop(), 0);
  await sees(customer, 'Reconnecting…');
  desk = await startDesk(['--port', new URL(desk.url).port, '--data', data]);
  await customer.getByText('Reconnecting…').waitFor({ state: 'detached' });
  await customer.reload();
  await idle();
  assert.equal(await log().innerText(), shown);
});

void test('the manager approves by keyboard, and the customer sees it with no reload', async () => {
  await manager.reload();
  await sees(manager, 'Refund $80.00 of order 1001');
  await look(manager, 'manager', 'Approve');
  await pressByKeyboard(manager, 'Approve');
  await sees(manager, 'Refunded $80.00 of order 1001.');
  await sees(manager, 'Nothing is waiting');
  await sees(log(), 'The manager approved it: $80.00 of order 1001 is refunded.');
  await sees(call('Refund $80.00 of order 1001'), 'Done');
  await sees(customer.getByRole('complementary'), '$80.00 refunded');
});

void test("markup stays text: in a message, a result, a refund's reason and a decline's note", async () => {
  await say(`Send order 1003 to ${MARKUP}`, `Order 1003 will go to ${MARKUP}.`);
  await sees(customer.getByRole('complementary'), MARKUP);
  await say(`Refund $10 of order 1002 ${MARKUP}`, 'Waiting for the manager');
  await sees(manager, MARKUP);
  await manager.getByRole('textbox').fill(MARKUP);
  await pressByKeyboard(manager, 'Decline');
  await sees(log(), `the manager declined the refund. Reason: ${MARKUP}`);
  await sees(call('Refund $10.00 of order 1002'), 'Declined');
  await call('Change the address').locator('summary').click();
  await sees(call('Change the address'), '<b>bold</b>');
  for (const page of [customer, manager]) assert.equal(await page.locator('img, b').count(), 0);
  await look(customer, 'markup', 'Send');
});

void test('a reload shows the same messages, and one in the middle of a turn loses nothing', async () => {
  const shown = await log().textContent();
  await customer.reload();
  await idle();
  assert.equal(await log().textContent(), shown);

  await customer.keyboard.type('Show my orders');
  await Promise.all([customer.waitForResponse('**/api/chat'), customer.keyboard.press('Enter')]);
  await customer.reload();
  await sees(log(), 'Order 1003 (Ceramic teapot, $45.50) is being packed.');
});

void test('a message that could not be sent can be tried again', async () => {
  await customer.route('**/api/chat', (route) => route.abort(), { times: 1 });
  await customer.keyboard.type('Where is order 1001?');
  await customer.keyboard.press('Enter');
  await sees(customer.getByRole('alert'), 'The desk cannot be reached.');
  await pressByKeyboard(customer, 'Try again');
  await sees(log(), 'Order 1001 (Desk lamp, $80.00) was delivered.');
  await idle();
  assert.equal(await log().getByText('Where is order 1001?').count(), 1);
});

void test("another customer has another chat, and cannot reach the first one's order", async () => {
  const other = await open('customer-2');
  await sees(other, 'How can we help?');
  await say('Refund order 1002', 'You have no order 1002.', other);
  await say('I want my money back', 'Which order is that for?', other);
  await say('2001', 'Refund $95.00 of order 2001', other);
  await pressByKeyboard(other, 'New chat');
  await sees(other, 'How can we help?');
});

void test('a second tab follows the first', async () => {
  const [first, second] = [await open('customer-2'), await open('customer-2')];
  await idle(second);
  await say('Thanks', 'You are welcome.', first);
  await sees(log(second), 'You are welcome.');
  await Promise.all([first.close(), second.close()]);
});

void test('a message that is too long stays in the box, to be shortened', async () => {
  const box = customer.getByRole('textbox');
  await idle();
  await box.fill('x'.repeat(17_000));
  await box.press('Enter');
  await sees(customer.getByRole('alert'), 'A message can have 2000 characters');
  assert.equal((await box.inputValue()).length, 17_000);
});

void test('no page threw an error', () => {
  assert.deepEqual(pageErrors, []);
});
