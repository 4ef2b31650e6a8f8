import path from 'node:path';
import { App, pinned } from '../support/app';
import { blocksOf } from '../support/markdown';
import { ROOT, succeed } from '../support/processes';

const ROUND_TRIP = `
import Anthropic from '@anthropic-ai/sdk';
import { Param, Tool, ToolHost, userMessage } from 'toolhost';
import { fakeClaude, reply, toolUse } from 'toolhost/testing';

class Maths {
  @Tool('Adds two numbers.')
  add(@Param('a') a: number, @Param('b') b: number): number {
    return a + b;
  }
}

const { fetch, client: scripted } = fakeClaude([
  reply(toolUse('add', { a: 1, b: 2 })),
  (request) => reply(JSON.stringify(request.messages.at(-1)?.content)),
]);
const client = new Anthropic({ apiKey: 'dummy', baseURL: 'http://127.0.0.1', fetch });
const ofTheSameBuild: Anthropic = scripted;
if (!(ofTheSameBuild instanceof Anthropic)) throw new Error('The scripted client is of the other build');
const host = new ToolHost([new Maths()]);
const tools: Anthropic.Tool[] = host.tools();

host.run(client, { model: 'claude-sonnet-5-6', max_tokens: 99, messages: [userMessage('1 + 2?')] }).then((result) => {
  const messages: Anthropic.MessageParam[] = result.messages;
  console.log(tools.length, messages.length, JSON.parse(result.text)[0].content);
});
`;

const TSCONFIG = {
  compilerOptions: {
    strict: true,
    target: 'es2022',
    module: 'nodenext',
    types: ['node'],
    experimentalDecorators: true,
    emitDecoratorMetadata: true,
  },
};

// A repository of the files as they are now, so that the test does not depend on what is committed.
async function gitUrl(app: App) {
  const gitDir = path.join(app.dir, 'toolhost.git');
  await succeed('git', ['init', '--quiet', '--bare', gitDir]);
  const git = [
    '--git-dir',
    gitDir,
    '--work-tree',
    ROOT,
    '-c',
    'user.name=test',
    '-c',
    'user.email=test@example.invalid',
  ];
  await succeed('git', [...git, 'add', '--all']);
  await succeed('git', [...git, 'commit', '--quiet', '--message', 'Snapshot']);
  return `git+file://${gitDir}`;
}

describe.each([
  ['a tarball', (app: App) => app.pack()],
  ['a git URL', gitUrl],
])('installed from %s', (_, sourceFor) => {
  let app: App;
  beforeAll(async () => {
    app = new App();
    await app.install(await sourceFor(app), pinned('@types/node'));
    app.write({
      'main.mts': ROUND_TRIP,
      'main.cts': ROUND_TRIP,
      'readme.mts': blocksOf('README.md', 'ts')[0]!,
      'tsconfig.json': JSON.stringify(TSCONFIG),
    });
    await app.compile();
  }, 900_000);
  afterAll(() => app.remove());

  test.each(['main.mjs', 'main.cjs'])('%s runs the round trip', async (file) => {
    expect(await app.run(process.execPath, [file])).toBe('1 4 3\n');
  });

  test("the README's example prints what it says", async () => {
    expect(await app.run(process.execPath, ['readme.mjs'])).toBe(blocksOf('README.md', 'text')[0]);
  });

  test('toolhost/testing has the same exports for import and require', async () => {
    const script = `import('toolhost/testing').then((esm) => console.log(JSON.stringify([esm, require('toolhost/testing')].map((one) => Object.keys(one).sort()))))`;
    const [imported, required] = JSON.parse(await app.run(process.execPath, ['-e', script]));
    expect(imported).toEqual(required);
  });
});
