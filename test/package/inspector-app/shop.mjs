// The inspector in headless Chromium, on the 200 tools of shop.ts.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { inspect, open, toolhost, until, withoutId } from './helpers.mjs';

const MARKUP = '<img src=x onerror="document.title=1"><b>bold</b> [link](https://example.com)';

const { url, stop } = await inspect('build/shop.js');
after(stop);
const { browser, page, problems, button, code, sees, openTool, resultOf, photograph } =
  await open(url);
after(() => browser.close());

const { keyboard } = page;
const links = (name) => page.getByRole('list', { name }).getByRole('link');
const field = (name) => page.getByLabel(name, { exact: true });
const run = () => resultOf(() => button('Run').click());
const fromCommand = (...args) =>
  withoutId(toolhost('call', 'build/host.js', ...args, '--json').stdout);

async function ran() {
  const body = JSON.stringify({ name: 'audit', input: '', context: '' });
  const { result } = await (await fetch(`${url}call`, { method: 'POST', body })).json();
  return JSON.parse(result.content);
}

async function tabTo(locator) {
  for (let tabs = 0; !(await locator.evaluate((one) => one === document.activeElement)); tabs++) {
    assert.ok(tabs < 12, 'Tab does not get there.');
    await keyboard.press('Tab');
  }
}

async function hasNoMarkup() {
  assert.equal(await page.locator('#app :is(img, b, a[href^=http])').count(), 0);
  assert.equal(await page.title(), 'toolhost inspector');
}

void test('it lists 200 tools, with the size and the findings that check gives', async () => {
  await sees('200 tools');
  assert.equal(await links('Tools').count(), 200);
  const lines = toolhost('check', 'build/host.js').stdout.trim().split('\n');
  await sees(/about ([\d,]+) tokens/.exec(lines.pop())[1]);
  await photograph('start');

  await page.getByRole('link', { name: 'Findings' }).click();
  await sees('for every tool');
  const shown = await page.locator('.findings p').allTextContents();
  assert.ok(lines.length > 0);
  assert.deepEqual(new Set(shown), new Set(lines.map((line) => line.replace(/^\w+ {2}/, ''))));
  await photograph('findings');
});

void test('by keyboard alone: search, open, fill in and run', async () => {
  await keyboard.press('/');
  await page.locator('#search:focus').waitFor();
  await keyboard.type('GiftCard');
  await sees('4 of 200 tools');
  await keyboard.press('ArrowDown');
  await keyboard.press('ArrowDown');
  await keyboard.press('Enter');
  await page.locator('h2:focus', { hasText: 'get_gift_card' }).waitFor();
  await tabTo(field('id'));
  await keyboard.type('7');
  const result = await resultOf(() => keyboard.press('Enter'));
  assert.deepEqual(result, fromCommand('get_gift_card', '{"id":7}'));
  assert.equal(result.is_error, false);

  const listed = JSON.parse(toolhost('list', 'build/host.js', '--json').stdout);
  assert.deepEqual(
    JSON.parse(await code('Definition').textContent()),
    listed.find(({ name }) => name === 'get_gift_card'),
  );
  await field('Search tools').fill('no such words');
  await sees('No tool matches.');
  await field('Search tools').fill('');
});

void test('raw JSON gives the repairs and the errors that toolhost call gives', async () => {
  await openTool('get_order');
  await button('JSON').click();
  for (const input of ['{"id": 404}', '{"id": true, "colour": "red"}', '{"id": "7"}']) {
    await field('Input as JSON').fill(input);
    assert.deepEqual(await run(), fromCommand('get_order', input));
  }
  await sees('Repaired id: parsed_number');
  await photograph('repair');

  await field('Input as JSON').fill('{id: 7}');
  await keyboard.press('Control+Enter');
  await page.getByRole('alert').getByText('The input is not valid JSON').waitFor();
  await button('Form').click();
  await sees('so there is no form');
  await button('JSON').click();
  assert.equal(await field('Input as JSON').inputValue(), '{id: 7}');
});

void test('the form sends only what was filled in, at any depth', async () => {
  const sent = async () => JSON.parse((await run()).content);
  const within = (path) => page.locator(`[id="input.${path}"]`);
  await openTool('list_order');
  assert.equal(await field('withClosed').locator(':checked').textContent(), 'Default: false');
  await button('JSON').click();
  assert.equal(await field('Input as JSON').inputValue(), '{}');
  assert.deepEqual((await sent()).asked, { limit: 20, withClosed: false });

  await openTool('estimate_order');
  await field('customer').fill('ann@example.com');
  await field('speed').selectOption('express');
  await within('lines').getByRole('button', { name: 'Add' }).click();
  await field('sku').fill('007');
  await field('quantity').fill('2');
  const least = {
    customer: 'ann@example.com',
    speed: 'express',
    lines: [{ sku: '007', quantity: 2 }],
  };
  assert.deepEqual(await sent(), least);

  await field('isGift').selectOption('false');
  await within('address').getByRole('button', { name: 'Fill in' }).click();
  await field('street').fill('1 Example Street');
  await field('city').fill('Springfield');
  await field('size').fill('[2, 3]');
  await field('boxes').selectOption('2');
  await field('extra').fill('[1, null]');
  const address = { street: '1 Example Street', city: 'Springfield' };
  const most = { ...least, isGift: false, address, size: [2, 3], boxes: 2, extra: [1, null] };
  assert.deepEqual(await sent(), most);

  const payment = { kind: 'voucher', code: 'A' };
  await button('JSON').click();
  await field('Input as JSON').fill(JSON.stringify({ ...most, payment, labels: { a: 'b' } }));
  await button('Form').click();
  await field('code').fill('B');
  assert.deepEqual(await sent(), {
    ...most,
    payment: { ...payment, code: 'B' },
    labels: { a: 'b' },
  });
  await field('payment').selectOption('card');
  await field('last4').fill('4242');
  assert.deepEqual((await sent()).payment, { kind: 'card', last4: '4242' });
  await field('customer').focus();
  await photograph('form');

  await openTool('folder_path');
  await field('name').fill('docs');
  assert.deepEqual(await sent(), { folder: { name: 'docs' } });
  await button('Show parent').click();
  await button('Fill in').click();
  await within('folder.parent.name').fill('home');
  assert.deepEqual(await sent(), { folder: { name: 'docs', parent: { name: 'home' } } });
});

void test('the form can send null, a record, a value of either type and a set', async () => {
  await openTool('estimate_order');
  const least = { customer: 'ann@example.com', speed: 'express', lines: [] };
  await button('JSON').click();
  await field('Input as JSON').fill(JSON.stringify(least));
  await button('Form').click();

  const typed = { stock: { a: { left: 3 } }, anything: { a: 1 }, rush: true, filter: { a: 1 } };
  for (const [name, value] of Object.entries(typed))
    await field(name).pressSequentially(JSON.stringify(value));
  const wraps = page.getByRole('group', { name: /^wraps/ });
  await wraps.getByRole('button', { name: 'Fill in' }).click();
  await wraps.getByRole('button', { name: 'Add' }).click();
  await wraps.getByRole('combobox').selectOption('ribbon');
  for (const name of ['note', 'giftTo']) await button(`Set ${name} to null`).press('Enter');
  assert.equal(await field('giftTo').inputValue(), 'null');
  const most = { ...least, ...typed, wraps: ['ribbon'], giftTo: null };
  assert.deepEqual(JSON.parse((await run()).content), { ...most, note: null });

  await button('Clear note').click();
  await field('sort-key').fill('k');
  const { content } = await resultOf(() => keyboard.press('Enter'));
  assert.deepEqual(JSON.parse(content), { ...most, 'sort-key': 'k' });
});

void test('a tool that is not read-only asks first, and Enter twice runs nothing', async () => {
  await openTool('update_order');
  await field('id').fill('7');
  await field('note').fill('Fragile');
  const dialog = page.getByRole('dialog', { name: 'Run update_order?' });
  for (const key of ['Enter', 'Escape']) {
    await field('note').press('Enter');
    await dialog.waitFor();
    await keyboard.press(key);
    await dialog.waitFor({ state: 'detached' });
  }
  assert.deepEqual(await ran(), []);
  await keyboard.press('Enter');
  await tabTo(button('Run it'));
  assert.equal((await resultOf(() => keyboard.press('Enter'))).content, 'Updated.');

  await openTool('delete_order');
  await field('id').fill('7');
  await button('Run…').click();
  await photograph('question');
  const result = await resultOf(() => button('Approve and run').click());
  assert.deepEqual(result, fromCommand('delete_order', '{"id":7}', '--approve'));
  assert.deepEqual(await ran(), ['update order 7', 'delete order 7']);
});

void test('the context decides whether a tool is offered, and reaches it', async () => {
  const admin = '{"id":"kim","role":"admin"}';
  await openTool('who_am_i');
  await sees('off in this context');
  assert.deepEqual(await run(), fromCommand('who_am_i'));
  await sees('Its isEnabled refused.');
  await field('Context').fill('{"id":');
  await sees('The context is not valid JSON');
  await field('Context').fill(admin);
  await page.getByText('off in this context').waitFor({ state: 'detached' });
  assert.equal((await run()).content, 'kim');
  await sees('Looking.');

  await field('Context').fill('{"id":"ann"}');
  await sees('off in this context');
  await button(admin).click();
  assert.equal(await field('Context').inputValue(), admin);
});

void test('an image is shown, a long result is whole on request, and Stop aborts a call', async () => {
  await openTool('chart');
  assert.deepEqual(await run(), fromCommand('chart'));
  assert.equal(await page.getByRole('img').evaluate((image) => image.naturalWidth), 1);

  await openTool('catalogue');
  await button('Run').click();
  await button('Show all 75,000 characters').click();
  assert.equal(await code('Content').textContent(), 'word '.repeat(15_000));

  await openTool('hang');
  await button('Run').click();
  await until(async () => (await ran()).includes('hang'));
  await button('Stop').click();
  await sees('The call was stopped.');
  await until(async () => (await ran()).includes('aborted'));
});

void test('markup in a description, a schema and a result stays text', async () => {
  await openTool('markup');
  await field('text').fill(MARKUP);
  await field('inner').fill('x');
  await run();
  assert.equal(await code('Content').textContent(), MARKUP);
  const asText = page.locator(':is(.description, .hint, .field-description, option)');
  assert.equal(await asText.filter({ hasText: MARKUP }).count(), 4);
  await hasNoMarkup();
});

void test('conversations are shown in full, and looking changes nothing', async () => {
  const before = await ran();
  await page.getByRole('link', { name: 'Conversations' }).click();
  await links('Conversations').filter({ hasText: 'Find order 7' }).press('Enter');
  for (const text of ['approved by kim', 'waits for approval', 'Recovery in this turn.'])
    await sees(text);
  await sees(/[1-9][\d,]+ cache read/);
  await page.getByRole('article', { name: 'Summary' }).getByText(MARKUP).waitFor();
  await photograph('chat');
  await button('Show earlier messages').click();
  await code('Result of get_order').getByText('4550').waitFor();
  await hasNoMarkup();
  await photograph('summary');

  await links('Conversations').filter({ hasText: '<img' }).click();
  await page.getByRole('heading', { name: MARKUP }).waitFor();
  for (const name of ['User', 'Claude'])
    assert.equal(await page.getByRole('article', { name }).locator('.text').textContent(), MARKUP);
  await hasNoMarkup();

  await field('Open a conversation by its id').fill('long');
  await keyboard.press('Enter');
  await sees('Not shown: 6,000 characters.');
  await button('Show more').click();
  await page.getByText('Not shown').waitFor({ state: 'detached' });
  assert.equal(await page.getByRole('article').count(), 40);
  await button('Show earlier messages').click();
  await page.getByRole('article').nth(61).waitFor();

  assert.equal(await links('Conversations').count(), 50);
  await button('Show older conversations').click();
  await links('Conversations').nth(54).waitFor();
  assert.deepEqual(await ran(), before);
});

void test('the page had no error, broke no policy and asked for nothing elsewhere', () => {
  assert.deepEqual(problems, []);
});
