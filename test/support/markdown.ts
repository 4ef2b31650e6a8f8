import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { ROOT } from './processes';

/** Every page in `docs/guides`. */
export const GUIDES = readdirSync(path.join(ROOT, 'docs/guides')).map(
  (name) => `docs/guides/${name}`,
);

/** A page's fenced blocks, in order. `file` is what the page tells the reader to save one as. */
export function allBlocksOf(page: string) {
  const text = readFileSync(path.join(ROOT, page), 'utf8');
  return [...text.matchAll(/^```(\w*)\n([^]*?)^```$/gm)].map((match) => {
    const [language, code] = [match[1]!, match[2]!];
    // JSON has no comments, so the paragraph before it names its file.
    const before = text.slice(0, match.index).trimEnd().split('\n\n').at(-1)!;
    const file = language === 'json' ? /`([\w.-]+\.json)`/.exec(before)?.[1] : fileNameOf(code);
    return { language, code, file };
  });
}

/** The fenced blocks of one language in a page, in order. */
export function blocksOf(page: string, language: string) {
  return allBlocksOf(page)
    .filter((block) => block.language === language)
    .map(({ code }) => code);
}

/** The file that a block's first line, such as `// shop.ts`, tells the reader to save it as. */
export function fileNameOf(code: string) {
  return /^\/\/ ([\w.-]+\.tsx?)\n/.exec(code)?.[1];
}

/** Whether a page's programs need Postgres, which only the services suite has. */
export function needsPostgres(page: string) {
  return blocksOf(page, 'ts').some((code) => code.includes('DATABASE_URL'));
}
