import { rmSync } from 'node:fs';
import path from 'node:path';
import { App } from '../support/app';
import { allBlocksOf, blocksOf, fileNameOf } from '../support/markdown';
import { exec } from '../support/processes';

const [store, app] = [new App(), new App()];

beforeAll(async () => {
  rmSync(path.join(app.dir, 'package.json'));
  await store.pack();
  const [, install] = blocksOf('README.md', 'sh');
  await app.run('bash', ['-ec', install!.replace('/path/to', store.dir)]);
  app.write({ 'tsconfig.json': blocksOf('README.md', 'json')[0]! });
}, 900_000);

afterAll(() => [store, app].forEach((folder) => folder.remove()));

/** All that a terminal shows for some commands, warnings included. The first to fail is the last to run. */
async function shownBy(commands: string) {
  return (await exec('bash', ['-ec', `exec 2>&1\n${commands}`], { cwd: app.dir })).stdout;
}

test('the README, followed word for word in an empty folder, prints what it says', async () => {
  app.write({ 'main.ts': blocksOf('README.md', 'ts')[0]! });
  expect(await shownBy(blocksOf('README.md', 'sh')[2]!)).toBe(blocksOf('README.md', 'text')[0]);
}, 300_000);

test.each([
  'docs/getting-started.md',
  'docs/guides/approval.md',
  'docs/guides/slow-tool.md',
  'docs/cli.md',
])(
  '%s, followed word for word in that folder, prints what it says',
  async (page) => {
    const blocks = allBlocksOf(page);
    const shown: string[] = [];
    for (const { language, code } of blocks) {
      const file = fileNameOf(code);
      if (file) app.write({ [file]: code });
      if (language === 'sh') shown.push(await shownBy(code));
    }
    expect(shown).not.toEqual([]);
    expect(shown).toEqual(blocksOf(page, 'text'));
  },
  300_000,
);
