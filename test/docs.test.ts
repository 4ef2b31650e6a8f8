import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { blocksOf, fileNameOf } from './support/markdown';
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
  const guideTests = path.join(FOLDER, 'out/docs-guides-testing-0.mjs');
  expect(await succeed(process.execPath, ['--test-reporter=tap', guideTests])).toContain(
    '# pass 4',
  );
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
