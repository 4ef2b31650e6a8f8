import { readFileSync } from 'node:fs';
import path from 'node:path';
import { ROOT } from './processes';

/** A page's fenced blocks, in order. */
export function allBlocksOf(page: string) {
  const blocks = readFileSync(path.join(ROOT, page), 'utf8').matchAll(/^```(\w*)\n([^]*?)^```$/gm);
  return [...blocks].map((match) => ({ language: match[1]!, code: match[2]! }));
}

/** The fenced blocks of one language in a page, in order. */
export function blocksOf(page: string, language: string) {
  return allBlocksOf(page)
    .filter((block) => block.language === language)
    .map(({ code }) => code);
}

/** The file that a block's first line, such as `// shop.ts`, tells the reader to save it as. */
export function fileNameOf(code: string) {
  return /^\/\/ ([\w.-]+\.ts)\n/.exec(code)?.[1];
}
