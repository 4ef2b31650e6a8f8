import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { createInterface } from 'node:readline';

const PROGRAM = 'node_modules/.bin/toolhost';

/** Runs the command to its end. */
export const toolhost = (...args) => spawnSync(PROGRAM, args, { encoding: 'utf8' });

/** Starts an inspector. `stop` presses Ctrl-C, and gives the exit code. */
export async function inspect(...args) {
  const child = spawn(PROGRAM, ['inspect', ...args], { stdio: ['ignore', 'pipe', 'inherit'] });
  const exit = once(child, 'exit');
  const [url] = await Promise.race([once(createInterface(child.stdout), 'line'), exit]);
  assert.match(String(url), /^http:/);
  return { url, stop: async () => (child.kill('SIGINT'), (await exit)[0]) };
}

/** Waits until something holds. */
export async function until(holds) {
  const deadline = Date.now() + 30_000;
  while (!(await holds())) assert.ok(Date.now() < deadline, `Still false: ${holds}`);
}

/** A `tool_result` without its random id. */
export function withoutId(json) {
  const { tool_use_id: id, ...result } = JSON.parse(json);
  assert.match(id, /^cli_/);
  return result;
}

/** Opens a page. `problems` has its errors, what its policy blocked, and requests to other addresses. */
export async function open(url) {
  const { chromium } = await import('playwright-core');
  const executablePath = process.env.CHROMIUM ?? '/usr/bin/chromium';
  const browser = await chromium.launch({ executablePath });
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  const problems = [];
  page.on('pageerror', (error) => problems.push(error.message));
  page.on('console', (message) => {
    const isRefusal = message.text().includes('status of 400');
    if (message.type() === 'error' && !isRefusal) problems.push(message.text());
  });
  await page.route(
    ({ href }) => !href.startsWith(url),
    (route) => (problems.push(route.request().url()), route.abort()),
  );
  await page.goto(url);

  const button = (name) => page.getByRole('button', { name, exact: true });
  const code = (name) => page.getByRole('group', { name, exact: true });
  return {
    browser,
    page,
    problems,
    button,
    code,
    sees: (text) => page.getByText(text).filter({ visible: true }).first().waitFor(),

    async openTool(name) {
      await page.goto(`${url}#tools?id=${name}`);
      await page.getByRole('heading', { name, exact: true }).waitFor();
    },

    /** Does what starts a call, and gives the `tool_result` that the page then shows. */
    async resultOf(start) {
      await Promise.all([page.waitForResponse('**/call'), start()]);
      await page.locator('.call .primary[aria-disabled=false]').waitFor();
      await button('tool_result').click();
      const json = await code('tool_result').textContent();
      await button('Content').click();
      return withoutId(json);
    },

    /** Takes pictures in light, dark and narrow, and checks that nothing is wider than its pane. */
    async photograph(name) {
      for (const [look, colorScheme, width] of [
        ['narrow', 'light', 375],
        ['dark', 'dark', 1280],
        ['light', 'light', 1280],
      ]) {
        await page.emulateMedia({ colorScheme });
        await page.setViewportSize({ width, height: 800 });
        const file = path.join(process.env.SCREENSHOTS, `inspector-${name}-${look}.png`);
        await page.screenshot({ path: file });
        const tooWide = await page
          .locator('html, main, aside, .transcript')
          .evaluateAll((all) => all.filter((one) => one.scrollWidth > one.clientWidth).length);
        assert.equal(tooWide, 0, `${name}, ${look}`);
      }
    },
  };
}
