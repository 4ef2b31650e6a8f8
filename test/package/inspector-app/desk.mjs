// The inspector in headless Chromium, on the support desk. Its replies are a scripted stand-in's.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { after, test } from 'node:test';
import { inspect, open, toolhost, withoutId } from './helpers.mjs';

const MODULE = 'build/server/inspect.js';
const CONTEXT = ['--context', '{"id":"customer-1","role":"customer"}'];

// One after another, since the desk's database serves one process.
execFileSync(process.execPath, ['build/desk-chats.js'], { stdio: 'inherit' });
const called = toolhost('call', MODULE, 'orders_get', '{"id":1002}', ...CONTEXT, '--json');
const { url, stop } = await inspect(MODULE, ...CONTEXT);
after(stop);
const { browser, page, problems, button, sees, openTool, resultOf, photograph } = await open(url);
after(() => browser.close());

const field = (name) => page.getByLabel(name, { exact: true });

void test("a route's call gives what toolhost call gives, and the app's guards apply", async () => {
  await openTool('orders_get');
  await field('id').fill('1002');
  const run = () => resultOf(() => button('Run').click());
  assert.deepEqual(await run(), withoutId(called.stdout));
  await sees('Wool blanket');

  await field('Context').fill('{"id":"customer-2","role":"customer"}');
  assert.match((await run()).content, /^Error: .*404/s);
  await button(CONTEXT[1]).click();
});

void test('a refund shows its route and guards, and runs once it is approved', async () => {
  await openTool('orders_refund');
  await sees('POST /orders/:id/refunds');
  await sees(/^RolesGuard, AssistantOnlyGuard$/);
  await field('id').fill('1002');
  await field('cents').fill('900');
  await field('reason').fill('A loose thread');
  await button('Run…').click();
  const { content } = await resultOf(() => button('Approve and run').click());
  assert.equal(JSON.parse(content).refundedCents, 900);
  await photograph('desk');
});

void test("every customer's chats are there, with the manager's decision", async () => {
  await page.getByRole('link', { name: 'Conversations' }).click();
  await page.getByRole('link', { name: /customer-2/ }).click();
  await sees('Oak stool');
  await page.getByRole('link', { name: /customer-1/ }).click();
  await sees('approved by manager');
  await sees('10 in · 0 cache read · 0 cache write · 5 out');
  await photograph('desk-chat');
  assert.deepEqual(problems, []);
  assert.equal(await stop(), 0);
});
