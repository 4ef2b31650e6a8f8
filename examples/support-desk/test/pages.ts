// A desk and a headless Chromium for one test file, and the steps that its tests share.
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { after, afterEach, before } from 'node:test';
import { chromium, type Browser, type Locator, type Page } from 'playwright-core';
import { startDesk, type Desk } from './desk';

export const SIZES = { wide: { width: 1180, height: 800 }, phone: { width: 360, height: 740 } };

const data = mkdtempSync(path.join(tmpdir(), 'support-desk-'));
const pageErrors: string[] = [];
let browser: Browser;
export let desk: Desk;

/** Starts the desk, again on its port and data if it has run before. */
export async function start(): Promise<void> {
  const port = desk ? new URL(desk.url).port : '0';
  desk = await startDesk(['--port', port, '--data', data], {}, 'held-desk.js');
}

before(async () => {
  const executablePath = process.env.CHROMIUM ?? '/usr/bin/chromium';
  await Promise.all([start(), chromium.launch({ executablePath }).then((one) => (browser = one))]);
});

// Each test has pages of its own, and leaves no refund waiting for the next.
afterEach(async () => {
  await Promise.all(browser.contexts().map((context) => context.close()));
  await desk.hold();
  for (const call of await api('manager', 'approvals'))
    await api('manager', 'approvals', { ...call, approved: false });
  assert.deepEqual(pageErrors.splice(0), []);
});

after(async () => {
  await browser?.close();
  await desk?.stop('SIGKILL');
  rmSync(data, { recursive: true, force: true });
});

/** A GET, or a POST if there is a body. */
export async function api(
  user: string,
  route: string,
  body?: object,
): ReturnType<Response['json']> {
  const response = await fetch(`${desk.url}/api/${route}`, {
    method: body ? 'POST' : 'GET',
    headers: { authorization: `Bearer ${user}`, 'content-type': 'application/json' },
    body: body && JSON.stringify(body),
  });
  return response.json();
}

/** How many cents of an order the shop has paid back. */
export async function refunded(order: number): Promise<number> {
  return (await api(`customer-${String(order)[0]}`, `orders/${order}`)).refundedCents;
}

/** Opens a page in a new browser profile, or as another tab `beside` one. */
export async function open(account = 'customer-1', beside?: Page): Promise<Page> {
  const context = beside?.context() ?? (await browser.newContext({ viewport: SIZES.wide }));
  const page = await context.newPage();
  page.on('pageerror', (error) => pageErrors.push(error.message));
  await page.goto(beside?.url() ?? `${desk.url}/?as=${account}`);
  return page;
}

export const log = (page: Page): Locator => page.getByRole('log');
export const box = (page: Page): Locator => page.getByRole('textbox', { name: 'Message' });
export const chats = (page: Page): Locator => page.getByRole('navigation', { name: 'Your chats' });
export const orders = (page: Page): Locator => page.getByRole('complementary');
export const answers = (page: Page): Locator => page.getByRole('article', { name: 'Assistant' });
export const sent = (page: Page): Promise<string[]> =>
  page.locator('.user .bubble').allTextContents();
export const call = (page: Page, title: string): Locator =>
  page.locator('.call', { hasText: title }).last();
export const card = (page: Page, text: string): Locator =>
  page.locator('.refund', { hasText: text });
export const button = (where: Page | Locator, name: string): Locator =>
  where.getByRole('button', { name, exact: true });
export const idle = (page: Page): Promise<void> =>
  page.locator('[role=log][aria-busy=false]').waitFor();
export const sees = (where: Page | Locator, text: string | RegExp): Promise<void> =>
  where.getByText(text).last().waitFor();
export const gone = (what: Locator): Promise<void> => what.waitFor({ state: 'detached' });

/** Sends a message. */
export async function write(page: Page, text: string): Promise<void> {
  await box(page).fill(text);
  await box(page).press('Enter');
}

/** Sends a message, and waits for the end of its own answer. */
export async function say(page: Page, text: string, answer: string | RegExp): Promise<void> {
  await idle(page);
  const earlier = await answers(page).count();
  await write(page, text);
  await sees(answers(page).nth(earlier), answer);
  await idle(page);
}

/** Reloads a chat that is at rest, which must then show the same. */
export async function reloadsAlike(page: Page): Promise<void> {
  await idle(page);
  const shown = await log(page).textContent();
  await page.reload();
  await idle(page);
  assert.equal(await log(page).textContent(), shown);
}

/**
 * Clicks twice at one point. `between` is the state that the page has reached by the second click. The
 * clicks count as two single ones, as the slowest double click does.
 */
export async function clickTwice(target: Locator, between: () => Promise<unknown>): Promise<void> {
  await target.scrollIntoViewIfNeeded();
  const { x, y, width, height } = (await target.boundingBox())!;
  const click = (): Promise<void> => target.page().mouse.click(x + width / 2, y + height / 2);
  await click();
  await between();
  await click();
}

/** Presses Tab until a button has the focus, and then Enter. */
export async function pressByKeyboard(page: Page, name: string): Promise<void> {
  const focused = (): Promise<unknown> =>
    page.evaluate(() => document.activeElement?.textContent?.trim());
  for (let tabs = 0; (await focused()) !== name; tabs++) {
    assert.ok(tabs < 60, `Tab does not reach "${name}".`);
    await page.keyboard.press('Tab');
  }
  await page.keyboard.press('Enter');
}

/** Waits until the page has had its scroll and resize events, which come with the next frame. */
export function painted(page: Page): Promise<void> {
  return page.evaluate(async () => {
    for (let frame = 0; frame < 2; frame++) await new Promise(requestAnimationFrame);
  });
}

/** Checks that a page fits both widths and suits a finger, and keeps its pictures in build/screenshots. */
export async function look(page: Page, name: string, control: string): Promise<void> {
  await page.mouse.move(0, 0);
  for (const size of ['phone', 'wide'] as const) {
    await page.setViewportSize(SIZES[size]);
    await painted(page);
    await page.screenshot({ path: path.join(__dirname, `../screenshots/${name}-${size}.png`) });
    const tooWide = await page
      .locator('html, .log')
      .evaluateAll((all) => all.some((one) => one.scrollWidth > one.clientWidth));
    assert.equal(tooWide, false);
    const { x, y, width, height } = (await button(page, control).first().boundingBox())!;
    assert.ok(x + width <= SIZES[size].width && y + height <= SIZES[size].height);
    if (size === 'phone') assert.deepEqual(await smallControls(page), []);
  }
}

/** The controls in view that are less than 44 pixels high or wide. */
export function smallControls(page: Page): Promise<string[]> {
  return page.locator('a, button, input, textarea, summary').evaluateAll((all) =>
    all.flatMap((one) => {
      const { width, height } = one.getBoundingClientRect();
      return one.checkVisibility() && Math.min(width, height) < 43.99 ? one.outerHTML : [];
    }),
  );
}
