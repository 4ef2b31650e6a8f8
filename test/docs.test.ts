import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { blocksOf } from './support/markdown';
import { exec, ROOT, succeed } from './support/processes';

const FOLDER = path.join(ROOT, 'build/docs');
const manual = readdirSync(path.join(ROOT, 'docs'), { recursive: true, encoding: 'utf8' })
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);
const pages = ['README.md', 'CONTRIBUTING.md', ...manual];
const nameOf = (page: string) => page.slice(0, -'.md'.length).replaceAll('/', '-');
const read = (page: string) => readFileSync(path.join(ROOT, page), 'utf8');

test("each TypeScript block compiles, and the README's prints what the README says", async () => {
  rmSync(FOLDER, { recursive: true, force: true });
  mkdirSync(FOLDER, { recursive: true });
  for (const page of pages) {
    blocksOf(page, 'ts').forEach((code, at) =>
      writeFileSync(path.join(FOLDER, `${nameOf(page)}-${at}.mts`), code),
    );
  }
  const { compilerOptions } = JSON.parse(blocksOf('README.md', 'json')[0]!);
  const tsconfig = {
    compilerOptions: { ...compilerOptions, rootDir: '.', outDir: 'out', skipLibCheck: true },
  };
  writeFileSync(path.join(FOLDER, 'tsconfig.json'), JSON.stringify(tsconfig));
  expect((await exec(path.join(ROOT, 'node_modules/.bin/tsc'), ['-p', FOLDER])).stdout).toBe('');
  expect(await succeed(process.execPath, [path.join(FOLDER, 'out/README-0.mjs')])).toBe(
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
