import { rmSync } from 'node:fs';
import path from 'node:path';
import { App } from '../support/app';
import { blocksOf } from '../support/markdown';

test('the README, followed word for word in an empty folder, prints what it says', async () => {
  const [store, app] = [new App(), new App()];
  try {
    rmSync(path.join(app.dir, 'package.json'));
    await store.pack();
    const [, install, run] = blocksOf('README.md', 'sh');
    await app.run('bash', ['-ec', install!.replace('/path/to', store.dir)]);
    app.write({
      'main.ts': blocksOf('README.md', 'ts')[0]!,
      'tsconfig.json': blocksOf('README.md', 'json')[0]!,
    });
    expect(await app.run('bash', ['-ec', run!])).toBe(blocksOf('README.md', 'text')[0]);
  } finally {
    store.remove();
    app.remove();
  }
}, 600_000);
