import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import path from 'node:path';
import { App } from './app';
import { allBlocksOf, blocksOf } from './markdown';
import { cleanEnv, exec, succeed } from './processes';

interface FollowOptions {
  env?: Record<string, string>;
  /** Changes what a test cannot take as it is written, such as a port. */
  adapt?: (commands: string) => string;
}

/** A reader who has followed the README's Install, for the length of a test file. */
export function useReader() {
  const [store, installed] = [new App(), new App()];
  const folders = [store, installed];

  beforeAll(async () => {
    rmSync(path.join(installed.dir, 'package.json'));
    await store.pack();
    const [, install] = blocksOf('README.md', 'sh');
    await installed.run('bash', ['-ec', install!.replace('/path/to', store.dir)]);
    installed.write({ 'tsconfig.json': blocksOf('README.md', 'json')[0]! });
  }, 900_000);
  afterAll(() => folders.forEach((folder) => folder.remove()));

  /** A copy for each page, so that none can rely on what another one installs. */
  async function project() {
    const app = new App();
    folders.push(app);
    await succeed('cp', ['-a', `${installed.dir}/.`, app.dir]);
    return app;
  }

  /** Saves each file and runs each command. A `text` block is all that the commands before it show. */
  async function follow(page: string, { env, adapt = (same) => same }: FollowOptions = {}) {
    const app = await project();
    const blocks = allBlocksOf(page);
    for (const [at, { language, code, file }] of blocks.entries()) {
      if (file) app.write({ [file]: code });
      if (language !== 'sh') continue;
      if (code.startsWith('npx toolhost inspect')) {
        await openInspector(app, code);
        continue;
      }
      const next = blocks[at + 1];
      const output = next?.language === 'text' ? next.code : undefined;
      const ended = await inTerminal(app, adapt(code), env);
      if (ended.code !== (output?.startsWith('Error') ? 1 : 0))
        throw new Error(`${code}ended with ${ended.code}:\n${ended.shown}`);
      if (output !== undefined) expect(ended.shown).toBe(output);
    }
    expect(blocksOf(page, 'sh')).not.toEqual([]);
  }

  return { project, follow };
}

/** All that a terminal shows for some commands, warnings included. The first to fail is the last to run. */
export async function inTerminal(app: App, commands: string, env?: Record<string, string>) {
  // A server that a failure left behind would keep the output open.
  const script = `exec 2>&1\ntrap 'kill -9 $(jobs -p) 2>/dev/null || true' EXIT\n${commands}`;
  const { code, stdout } = await exec('bash', ['-ec', script], { cwd: app.dir, env });
  return { code, shown: stdout };
}

/** The inspector runs until it is ended, so this loads its page and then ends it. */
async function openInspector(app: App, command: string) {
  const child = spawn('bash', ['-ec', `exec 2>&1\n${command}`], {
    cwd: app.dir,
    env: cleanEnv(),
    detached: true,
  });
  const closed = once(child, 'exit');
  let output = '';
  for await (const chunk of child.stdout.iterator({ destroyOnReturn: false })) {
    output += chunk;
    const address = /http:\/\/127\.0\.0\.1:\S+(?=\s)/.exec(output)?.[0];
    if (!address) continue;
    try {
      return expect(await (await fetch(address)).text()).toContain('<script');
    } finally {
      process.kill(-child.pid!);
      await closed;
    }
  }
  throw new Error(`${command}printed no address:\n${output}`);
}
