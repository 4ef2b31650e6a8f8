import { readFileSync } from 'node:fs';
import path from 'node:path';
import { ROOT } from './processes';

/** The fenced blocks of one language in a page, in order. */
export function blocksOf(page: string, language: string) {
  const blocks = readFileSync(path.join(ROOT, page), 'utf8').matchAll(/^```(\w*)\n([^]*?)^```$/gm);
  return [...blocks].filter((match) => match[1] === language).map((match) => match[2]!);
}
