import { readFileSync } from 'node:fs';
import path from 'node:path';
import { App, pinned } from '../support/app';
import { blocksOf } from '../support/markdown';
import { ROOT } from '../support/processes';

test("the jest example passes in a user's project, set up as the manual says", async () => {
  const app = new App();
  try {
    await app.install(await app.pack(), pinned('@types/node'));
    await app.run('bash', ['-ec', blocksOf('docs/testing.md', 'sh')[0]!]);
    for (const file of ['testing.test.ts', 'shared/claude.ts', 'shared/print.ts']) {
      app.write({ [file]: readFileSync(path.join(ROOT, 'examples', file), 'utf8') });
    }
    app.write({ 'tsconfig.json': blocksOf('docs/testing.md', 'json')[0]! });
    const report = JSON.parse(await app.run('npx', ['jest', '--json', '--silent']));
    expect([report.numPassedTests, report.numFailedTests]).toEqual([4, 0]);
  } finally {
    app.remove();
  }
}, 600_000);
