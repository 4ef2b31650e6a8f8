import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { allBlocksOf, blocksOf, fileNameOf, GUIDES } from './support/markdown';
import { exec, ROOT, succeed } from './support/processes';

const FOLDER = path.join(ROOT, 'build/docs');
const manual = readdirSync(path.join(ROOT, 'docs'), { recursive: true, encoding: 'utf8' })
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);
const pages = ['README.md', 'CONTRIBUTING.md', 'CHANGELOG.md', ...manual];
const nameOf = (page: string) => page.slice(0, -'.md'.length).replaceAll('/', '-');
const read = (page: string) => readFileSync(path.join(ROOT, page), 'utf8');

test("each TypeScript block compiles, and the README's prints what the README says", async () => {
  rmSync(FOLDER, { recursive: true, force: true });
  mkdirSync(FOLDER, { recursive: true });
  for (const page of pages) {
    // A block that names its file can be imported by the page's other blocks.
    blocksOf(page, 'ts').forEach((code, at) =>
      writeFileSync(
        path.join(FOLDER, `${nameOf(page)}-${fileNameOf(code)?.replace(/\.ts$/, '') ?? at}.mts`),
        code.replaceAll(/from '\.\/([\w-]+)\.js'/g, `from './${nameOf(page)}-$1.mjs'`),
      ),
    );
  }
  const { compilerOptions } = JSON.parse(blocksOf('README.md', 'json')[0]!);
  const tsconfig = {
    compilerOptions: { ...compilerOptions, rootDir: '.', outDir: 'out', skipLibCheck: true },
  };
  writeFileSync(path.join(FOLDER, 'tsconfig.json'), JSON.stringify(tsconfig));
  expect((await exec(path.join(ROOT, 'node_modules/.bin/tsc'), ['-p', FOLDER])).stdout).toBe('');
  expect(await succeed(process.execPath, [path.join(FOLDER, 'out/README-main.mjs')])).toBe(
    blocksOf('README.md', 'text')[0],
  );
  const guideTests = path.join(FOLDER, 'out/docs-guides-testing-shop.test.mjs');
  expect(await succeed(process.execPath, ['--test-reporter=tap', guideTests])).toContain(
    '# pass 4',
  );
});

/** The blocks that a reader who saves each file and runs each command would not have run or seen. */
function unusedBlocks(blocks: ReturnType<typeof allBlocksOf>, otherCommands = '') {
  const commands = blocks.filter(({ language }) => language === 'sh').map(({ code }) => code);
  const words = new Set([...commands, otherCommands].join(' ').split(/\s+/));
  const compiled = (file: string) => file.replace(/\.ts$/, '.js');
  const run = new Set(blocks.filter(({ file }) => file && words.has(compiled(file))));
  for (const { code } of run)
    for (const [, imported] of code.matchAll(/^import (?!type ).* from '\.\/(.*)';$/gm))
      for (const block of blocks)
        if (block.file && compiled(block.file) === imported) run.add(block);
  return blocks.filter((block, at) => {
    if (block.language === 'text') return blocks[at - 1]?.language !== 'sh';
    if (block.language === 'sh') return false;
    // A file runs only if a command follows it, and `declare` stands for code that is not there.
    const isLast = !blocks.slice(at).some(({ language }) => language === 'sh');
    return !run.has(block) || isLast || /^declare /m.test(block.code);
  });
}

// The package and services suites follow each guide. This checks that doing so leaves no block out.
test.each(GUIDES)('following %s runs each of its blocks', (page) => {
  const blocks = allBlocksOf(page);
  expect(read(page).match(/^\s*(```|~~~)/gm)).toHaveLength(2 * blocks.length);
  if (!page.endsWith('/browser-chat.md')) return expect(unusedBlocks(blocks)).toEqual([]);
  // Its test runs one block of commands, and then starts the server for a browser.
  expect(blocks.filter(({ file }) => !file).map(({ language }) => language)).toEqual(['sh']);
  expect(unusedBlocks(blocks, 'node server.js')).toEqual([]);
});

test('a block that nothing runs is found', () => {
  const ts = (file?: string, code = '') => ({ language: 'ts', code, file });
  const sh = { language: 'sh', code: 'node main.js', file: undefined };
  const unused = [ts(), ts('types.ts'), ts('other.ts')];
  const main = ts('main.ts', "import { a } from './a.js';\nimport type { B } from './types.js';");
  expect(unusedBlocks([...unused, ts('a.ts'), main, sh])).toEqual(unused);
});

test('the README has only the blocks that the package suite and CI run', () => {
  const languages = allBlocksOf('README.md').map(({ language }) => language);
  expect(languages).toEqual(['sh', 'ts', 'text', 'sh', 'json', 'sh']);
  // A test cannot run `npm test`, so CI runs this block.
  const commands = blocksOf('README.md', 'sh')[0]!.replace(/ *#.*/g, '').trim().split('\n');
  expect(read('.ci/run').split('\n')).toEqual(expect.arrayContaining(commands));
});

test('the README lists each page', () => {
  expect(manual.filter((page) => !read('README.md').includes(`(${page})`))).toEqual([]);
});

test('the troubleshooting page quotes messages that toolhost has', () => {
  const folders = ['src', 'decorators'].map((folder) => path.join(ROOT, folder));
  const files = folders.flatMap((folder) =>
    readdirSync(folder, { recursive: true, encoding: 'utf8' })
      .filter((name) => name.endsWith('.ts'))
      .map((name) => path.join(folder, name)),
  );
  const source = files.map((file) => readFileSync(file, 'utf8')).join('\n');
  // The other sections quote the compiler, the SDK and the API, or no message at all.
  const sections = read('docs/troubleshooting.md')
    .split(/^## /m)
    .filter((section) => !/^(When you compile|When a request fails|With no error)/.test(section));
  const cells = sections.join('').match(/^\| `[^|]*/gm)!;
  const messages = cells.flatMap((cell) => cell.split('`').filter((_, at) => at % 2 === 1));
  expect(messages.filter((message) => !source.includes(message))).toEqual([]);
});

test.each(pages)('the links in %s lead somewhere', (page) => {
  const links = [...read(page).matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([\w-]+))?\)/g)];
  const broken = links.filter(([, file, anchor]) => {
    const target = file ? path.join(path.dirname(page), file) : page;
    if (!existsSync(path.join(ROOT, target))) return true;
    const slugs = () =>
      [...read(target).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
        title!
          .toLowerCase()
          .replace(/[^\w -]/g, '')
          .replaceAll(' ', '-'),
      );
    return anchor !== undefined && !slugs().includes(anchor);
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});
