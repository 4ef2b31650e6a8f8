// What a customer can do in a chat, in headless Chromium. The replies are the stand-in's.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { answers, box, button, call, chats, desk, gone, idle, log, look, open } from './pages';
import { orders, painted, pressByKeyboard, reloadsAlike, say, sees, sent } from './pages';
import { SIZES, smallControls, write } from './pages';

const WAITING = 'Waiting for the manager';

void test('the page says that it is not Claude, and shows a tool call', async () => {
  const page = await open();
  await sees(page, 'This is not Claude.');
  await sees(page, 'How can we help?');
  await look(page, 'start', 'Send');
  await say(page, 'Where is order 1002?', 'Order 1002 (Wool blanket, $129.00) is on its way.');
  await sees(call(page, 'Look up order 1002'), 'Done');
  assert.match((await call(page, 'Look up order 1002').textContent())!, /"totalCents": 12900/);
  assert.doesNotMatch((await log(page).textContent())!, /fraud/i);
  await reloadsAlike(page);
});

void test('a photo is attached, shown after a reload, and kept by an edit', async () => {
  const page = await open();
  await idle(page);
  const attach = async (name: string, mimeType: string, buffer: Buffer) => {
    const chooser = page.waitForEvent('filechooser');
    await button(page, 'Attach a photo').click();
    await (await chooser).setFiles({ name, mimeType, buffer });
  };
  const isShown = () => page.waitForFunction(() => document.images[0]?.naturalWidth === 240);

  await attach('notes.txt', 'text/plain', Buffer.from('Notes'));
  await sees(page.getByRole('alert'), 'Attach a PNG, JPEG, GIF or WebP photo.');
  await attach('huge.png', 'image/png', Buffer.alloc(5 * 2 ** 20 + 1));
  await sees(page.getByRole('alert'), 'A photo can have 5 MB.');
  await attach('false.png', 'image/png', Buffer.from('No picture'));
  await button(page, 'Send').click();
  await sees(log(page), /Not sent.*false\.png/);
  await button(page, 'Remove').click();

  const photo = await page.screenshot({ clip: { x: 920, y: 160, width: 240, height: 120 } });
  await attach('lamp.png', 'image/png', photo);
  await box(page).fill('Is this order 1001?');
  await look(page, 'attach', 'Remove the photo');
  await say(page, 'Is this order 1001?', 'Thank you for the photo.');
  await reloadsAlike(page);
  await isShown();

  await button(page, 'Edit').click();
  await page.getByLabel('Your edit').fill('Is this order 1002?');
  await button(page, 'Save').click();
  await sees(log(page), 'is on its way');
  await reloadsAlike(page);
  await sees(log(page), 'Thank you for the photo.');
  await isShown();
  await look(page, 'photo', 'Send');
});

void test('a form asks for an address, outlives a reload, and keeps a refused answer', async () => {
  const page = await open();
  await say(page, 'Change the address of 1003', 'Fill in the form');
  await reloadsAlike(page);
  await page.getByLabel('Street').fill('5 Test Lane');
  await page.getByLabel('City').fill('Sampleton');
  await page.getByLabel('Postcode').fill('12');
  await button(page, 'Use this address').click();
  await sees(page.getByRole('alert'), 'postcode: must have five digits');
  assert.equal(await page.getByLabel('Street').inputValue(), '5 Test Lane');
  await look(page, 'form', 'Use this address');

  await page.getByLabel('Postcode').fill('12345');
  await button(page, 'Use this address').dblclick();
  await sees(log(page), 'Order 1003 will go to 5 Test Lane, Sampleton 12345.');
  await sees(orders(page), '5 Test Lane, Sampleton 12345');
  await reloadsAlike(page);
  assert.equal(await page.locator('.call', { hasText: 'Change the address of order' }).count(), 1);
  assert.equal(await page.getByLabel('Street').count(), 0);
});

void test('a refund waits while an export runs, which ends with a download', async () => {
  const page = await open();
  await desk.hold('exports');
  await say(page, 'Refund order 1001, it arrived broken', WAITING);
  await say(page, 'Export my orders', 'I have started the export.');
  await sees(call(page, 'Export your orders'), '60%');
  await sees(chats(page), 'Refund order 1001');
  await look(page, 'customer', 'Send');
  await say(page, 'Thanks', 'You are welcome.');
  await desk.hold();
  await sees(log(page), 'Your export is ready.');
  await sees(call(page, 'Refund $80.00 of order 1001'), WAITING);
  await reloadsAlike(page);

  const download = page.waitForEvent('download');
  await pressByKeyboard(page, 'Download orders.csv');
  const csv = readFileSync(await (await download).path(), 'utf8');
  assert.deepEqual(csv.match(/^\w+/gm), ['order', '1001', '1002', '1003']);
});

void test("Stop ends the server's turn, and keeps the words so far", async () => {
  const page = await open();
  await desk.hold('answers');
  await write(page, 'Send order 1003 to 9 Never Road');
  await sees(answers(page), 'I will');
  await look(page, 'answering', 'Stop');
  await button(page, 'Stop').dblclick();
  await sees(log(page), 'The answer was stopped.');
  await desk.hold();
  await reloadsAlike(page);
  assert.equal(await answers(page).textContent(), 'I will The answer was stopped.');
  await say(page, 'Where is order 1003?', 'is being packed');
  assert.doesNotMatch((await call(page, 'Look up order 1003').textContent())!, /Never Road/);
});

void test('Edit replaces a message and all that followed it', async () => {
  const page = await open();
  await say(page, 'Where is order 1001?', 'was delivered');
  await say(page, 'Thanks', 'You are welcome.');
  await button(page, 'Edit').first().click();
  await page.keyboard.press('Escape');
  await gone(page.getByLabel('Your edit'));
  await button(page, 'Edit').first().click();
  for (const key of ['Backspace', 'Backspace', '2', '?']) await page.keyboard.press(key);
  await look(page, 'edit', 'Save');
  await button(page, 'Save').dblclick();
  await sees(log(page), 'is on its way');
  await reloadsAlike(page);
  assert.deepEqual(await sent(page), ['Where is order 1002?']);
  assert.doesNotMatch((await log(page).innerText())!, /delivered|welcome/);
});

void test('Regenerate answers again, once for a double click', async () => {
  const [page, other] = [await open(), await open()];
  await say(other, 'Send order 1003 to 1 First Street', 'will go to');
  await say(page, 'Where is order 1003?', 'is being packed');
  await say(other, 'Send order 1003 to 2 Second Street', 'will go to');
  let posts = 0;
  page.on('request', (request) => (posts += Number(request.method() === 'POST')));
  await button(page, 'Regenerate').dblclick();
  await call(page, '2 Second Street').waitFor();
  await reloadsAlike(page);
  assert.deepEqual(await sent(page), ['Where is order 1003?']);
  assert.doesNotMatch((await log(page).textContent())!, /First Street/);
  assert.equal(posts, 1);
});

void test('line breaks are kept, Shift+Enter adds one, and Enter during an answer queues', async () => {
  const page = await open();
  await desk.hold('answers');
  await box(page).focus();
  await page.keyboard.insertText('One\nTwo');
  await page.keyboard.press('Shift+Enter');
  await page.keyboard.type('Three');
  await page.keyboard.press('Enter');
  await sees(answers(page), 'I am a stand-in');
  await write(page, 'Thanks');
  await sees(log(page), 'Queued');
  // In the middle of the answer.
  await page.reload();
  await sees(answers(page), 'I am a stand-in');
  await sees(log(page), 'Queued');
  await desk.hold();
  await sees(log(page), 'You are welcome.');
  await reloadsAlike(page);
  assert.deepEqual(await page.locator('.user .bubble').allInnerTexts(), [
    'One\nTwo\nThree',
    'Thanks',
  ]);
  await sees(answers(page).first(), /^I am a stand-in.*Export my orders”\.$/);
});

void test('a double click sends once, and a message that is too long stays in the box', async () => {
  const page = await open();
  await box(page).fill('Thanks');
  await button(page, 'Send').dblclick();
  await sees(log(page), 'You are welcome.');
  await button(page, 'Export my orders').dblclick();
  await sees(log(page), 'Your export is ready.');
  await write(page, 'x'.repeat(17_000));
  await sees(page.getByRole('alert'), 'A message can have 2000 characters');
  assert.equal((await box(page).inputValue()).length, 17_000);
  await reloadsAlike(page);
  assert.deepEqual(await sent(page), ['Thanks', 'Export my orders']);
});

void test("two tabs follow one chat, and after New chat both chats are in each tab's list", async () => {
  const first = await open('customer-2');
  await say(first, 'Refund order 1002', 'You have no order 1002.');
  const second = await open('customer-2', first);
  await say(first, 'Thanks', 'You are welcome.');
  await sees(log(second), 'You are welcome.');

  await button(first, 'New chat').click();
  await sees(first, 'How can we help?');
  await say(second, 'Where is order 2002?', 'is being packed');
  await say(first, 'I want my money back', 'Which order is that for?');
  await say(first, '2001', 'Refund $95.00 of order 2001');
  for (const page of [first, second]) {
    await reloadsAlike(page);
    await sees(chats(page), 'I want my money back');
    assert.deepEqual(await chats(page).locator('.title').allTextContents(), [
      'I want my money back',
      'Refund order 1002',
    ]);
  }
  await chats(first).getByText('Refund order 1002').click();
  await sees(log(first), 'Where is order 2002?');
  await first.goBack();
  await sees(log(first), 'Which order is that for?');

  const stranger = await open();
  await stranger.goto(first.url().replace('customer-2', 'customer-1'));
  await sees(stranger.getByRole('alert'), 'This chat belongs to another user.');
  assert.deepEqual(await sent(stranger), []);
});

void test('a phone reaches the chats and the orders, and keeps the newest message in view', async () => {
  const page = await open();
  await page.setViewportSize(SIZES.phone);
  await say(page, 'Show my orders', 'Ceramic teapot');
  await say(page, 'Sing me a song', 'I am a stand-in');
  await button(page, 'Orders').click();
  await sees(orders(page), 'Desk lamp');
  await page.getByRole('button', { name: 'All chats' }).click();
  await sees(chats(page), 'Show my orders');
  assert.deepEqual(await smallControls(page), []);
  await look(page, 'chats', 'New chat');
  await page.setViewportSize(SIZES.phone);
  await chats(page).getByText('Show my orders').click();

  // A keyboard takes half of the screen.
  await page.setViewportSize({ ...SIZES.phone, height: 420 });
  await page.waitForFunction(() => innerHeight === 420);
  await painted(page);
  const view = (await log(page).boundingBox())!;
  const newest = (await answers(page).last().boundingBox())!;
  assert.ok(newest.y + newest.height <= view.y + view.height);

  // The log shrinks in the frame in which it scrolled.
  const gap = await log(page).evaluate(async (one) => {
    const frames = async () => {
      for (let frame = 0; frame < 2; frame++) await new Promise(requestAnimationFrame);
    };
    one.scrollTo(0, one.scrollHeight - one.clientHeight - 20);
    await frames();
    one.scrollTo(0, one.scrollHeight);
    one.style.maxHeight = '100px';
    await frames();
    return one.scrollHeight - one.scrollTop - one.clientHeight;
  });
  assert.ok(gap < 2, `${gap} pixels are out of view.`);
});
