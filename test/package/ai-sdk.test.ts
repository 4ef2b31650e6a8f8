// The checkout has a recent `ai` 6. This runs the same tests on the first 6 and on the newest 7.
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { App, COMPILER_OPTIONS, pinned } from '../support/app';
import { blocksOf } from '../support/markdown';
import { exec, ROOT } from '../support/processes';

const TIMEOUT_MS = 900_000;
const SUITE = 'test/integrations/ai-sdk';
const PAGE = 'docs/ai-sdk.md';
const { NODE24_BIN } = process.env;
// `ai` 7 is only an ES module, and jest can require one from Node 24.9.
const node24 = NODE24_BIN ? path.join(NODE24_BIN, 'node') : process.execPath;

interface Report {
  numRuntimeErrorTestSuites: number;
  testResults: { assertionResults: { title: string; status: string }[] }[];
}

const suite = readdirSync(path.join(ROOT, SUITE)).map((name) => `${SUITE}/${name}`);
const files = Object.fromEntries([
  ...[...suite, 'test/support/conversation.ts', 'test/support/png.ts'].map((file) => [
    file,
    readFileSync(path.join(ROOT, file), 'utf8'),
  ]),
  ...['ts', 'tsx'].flatMap((language) =>
    blocksOf(PAGE, language).map((code, at) => [`docs/${language}-${at}.${language}`, code]),
  ),
]);

// Vercel's first client never posts such a decision, and adds a resumed answer to the part that it
// already has. The page says so.
const UNSUPPORTED_BY_FIRST = [
  'a call of an earlier message can be approved',
  'joins in mid-sentence, in place of the part that a reload gave',
];

describe.each([
  [
    '6.0.0',
    process.execPath,
    ['@ai-sdk/anthropic@3.0.0', '@ai-sdk/react@3.0.0'],
    UNSUPPORTED_BY_FIRST,
  ],
  ['7', node24, ['@ai-sdk/anthropic@4', '@ai-sdk/react@4'], []],
])('an app on ai %s', (version, node, companions, unsupported) => {
  let app: App;

  beforeAll(async () => {
    app = new App();
    const others = ['@nestjs/common', '@types/jest', '@types/node', 'zod'].map(pinned);
    await app.install(await app.pack(), `ai@${version}`, ...companions, ...others, '@types/react');
    const compilerOptions = {
      ...COMPILER_OPTIONS,
      rootDir: '.',
      outDir: 'out',
      jsx: 'react-jsx',
      types: ['node', 'jest'],
    };
    app.write({ ...files, 'tsconfig.json': JSON.stringify({ compilerOptions }) });
  }, TIMEOUT_MS);
  afterAll(() => app.remove());

  test(
    `compiles the code of ${PAGE}, and runs the tests in ${SUITE}`,
    async () => {
      await app.compile();
      const config = JSON.stringify({ rootDir: 'out', transform: {}, testTimeout: 60_000 });
      const jest = path.join(ROOT, 'node_modules/jest/bin/jest.js');
      const args = ['--experimental-vm-modules', jest, '--runInBand', '--json', '--config', config];
      const { stdout, stderr } = await exec(node, args, { cwd: app.dir });
      const report: Report = JSON.parse(stdout);
      const tests = report.testResults.flatMap(({ assertionResults }) => assertionResults);
      if (tests.length === 0 || report.numRuntimeErrorTestSuites > 0)
        throw new Error(`${stderr}\nIf Node is too old, run: source .ci/install-conformance`);
      const failed = tests.filter(({ status }) => status !== 'passed');
      failed.sort((one, other) => one.title.localeCompare(other.title));
      expect(failed).toMatchObject(unsupported.map((title) => ({ title })));
    },
    TIMEOUT_MS,
  );
});
