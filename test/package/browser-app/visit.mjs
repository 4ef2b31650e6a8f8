// One visit to the app of docs/guides/browser-chat.md, in headless Chromium. Claude is scripted.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { chromium } from 'playwright-core';

const probe = createServer().listen(0, '127.0.0.1');
await once(probe, 'listening');
process.env.PORT = probe.address().port;
await once(probe.close(), 'close');
await import('./server.js');

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? '/usr/bin/chromium',
});
const problems = [];
async function open(username, url = `http://127.0.0.1:${process.env.PORT}/`) {
  const context = await browser.newContext({ httpCredentials: { username, password: 'demo' } });
  const opened = await context.newPage();
  opened.on('pageerror', (error) => problems.push(error));
  await opened.goto(url);
  return opened;
}
const page = await open('ann');
const button = (name) => page.getByRole('button', { name });

async function send(text) {
  await page.getByLabel('Message').fill(text);
  await button('Send').click();
  await page.waitForFunction(() => document.querySelector('input').value === '');
}

async function shows(lines) {
  const read = async () =>
    (await page.locator('p').allInnerTexts()).map((line) => line.replace(/Edit$/, '').trim());
  const deadline = Date.now() + 20_000;
  while (Date.now() < deadline && String(await read()) !== String(lines))
    await page.waitForTimeout(50);
  assert.deepEqual(await read(), lines);
}

async function keeps(lines) {
  await shows(lines);
  await page.reload();
  await shows(lines);
}

try {
  const buffer = Buffer.from('<script>document.title = "ran"</script>');
  await page.getByLabel('File').setInputFiles({ name: 'a.html', mimeType: 'text/html', buffer });
  await send('Hello');
  await keeps(['a.html Hello', 'Messages so far: 1']);
  const [download] = await Promise.all([page.waitForEvent('download'), page.click('p a')]);
  assert.deepEqual([download.url().includes('file=0'), await page.title()], [true, '']);

  page.once('dialog', (dialog) => dialog.accept('Refund'));
  await button('Edit').click();
  await keeps(['a.html Refund', 'Approve {"orderId":7} Decline']);
  await button('Regenerate').click();
  await button('Approve').dblclick();
  const refunded = ['a.html Refund', 'output-available Messages so far: 3'];
  await keeps(refunded);

  await send('Slow');
  await shows([...refunded, 'Slow']);
  await page.reload();
  await button('Stop').click();
  const stopped = [...refunded, 'Slow', 'The answer was stopped.'];
  await keeps(stopped);

  await page.route('**/api/**', (route) => route.abort());
  await send('One');
  await send('Two');
  await shows([...stopped, 'One unsent', 'Two unsent']);
  await page.reload();
  await shows(['One unsent', 'Two unsent']);
  await page.unrouteAll();
  await page.locator('p').nth(7).waitFor();
  const [one, , two] = (await page.locator('p').allInnerTexts()).slice(4);
  assert.deepEqual([one, two], ['One Edit', 'Two Edit']);
  await page.getByRole('link', { name: 'Refund' }).waitFor();

  const first = page.url();
  await page.getByRole('link', { name: 'New chat' }).click();
  await page.waitForURL((url) => url.searchParams.has('chat') && url.href !== first);
  await send('Refund');
  await button('Decline').click();
  const declined = ['Refund', 'output-denied Messages so far: 3'];
  await keeps(declined);

  const unreadable = { name: 'a.heic', mimeType: 'image/heic', buffer: Buffer.from([0, 255, 254]) };
  await page.getByLabel('File').setInputFiles(unreadable);
  await send('Look');
  await button('Discard').click();
  await keeps(declined);

  const other = await open('bob', page.url());
  await other.getByText('This chat belongs to another user.').waitFor();
  assert.equal(await other.locator('p, li').count(), 0);
  assert.deepEqual(problems, []);
} finally {
  await browser.close();
}
console.log('Visited.');
process.exit(0);
