import type { WorkflowHandle } from '@temporalio/client';
import { abbreviate, isDigest, QUERY } from '../protocol';
import type { Cursor, Mark, Page } from '../protocol';
import { inboundValues } from './history';

/** The JSON of each marked entry from `index` on. Undefined if that edition has been replaced. */
export async function readTranscript(
  run: WorkflowHandle,
  mark: Mark,
  index: number,
): Promise<string[] | undefined> {
  if (index >= mark.length) return [];
  const start = { ...mark, index, offset: 0 };
  const first = await run.query<Page | null, [Cursor]>(QUERY.page, start);
  if (!first) return undefined;
  const isClosed = first.next !== undefined && (await run.describe()).closeTime !== undefined;
  return (isClosed && (await readClosed(run, start))) || readPages(run, first);
}

async function readPages(run: WorkflowHandle, first: Page): Promise<string[] | undefined> {
  let { text, next } = first;
  while (next) {
    const page = await run.query<Page | null, [Cursor]>(QUERY.page, next);
    if (!page) return undefined;
    text += page.text;
    next = page.next;
  }
  return text.split('\n').slice(0, -1);
}

/**
 * A worker replays a closed run's whole history for every query, so reading it page by page takes
 * quadratic time. This reads the history once for the long strings, and queries only for the rest.
 */
async function readClosed(run: WorkflowHandle, start: Cursor): Promise<string[] | undefined> {
  const [strings, lines] = await Promise.all([
    longStringsIn(run),
    readPages(run, { text: '', next: { ...start, abbreviated: true } }),
  ]);
  if (!lines) return undefined;
  const incomplete = new Set<number>();
  const expanded = lines.map((line, at) =>
    JSON.stringify(JSON.parse(line), (_, value: unknown) => {
      if (typeof value !== 'string' || !isDigest(value)) return value;
      if (strings.get(value) === undefined) incomplete.add(at);
      return strings.get(value);
    }),
  );
  // The loop writes a few strings itself. Many are missing if this client cannot decode the history.
  if (incomplete.size > Math.max(1, lines.length / 10)) return undefined;
  for (const at of incomplete) {
    const index = start.index + at;
    const entry = await readPages(run, { text: '', next: { ...start, index, length: index + 1 } });
    if (entry?.[0] === undefined) return undefined;
    expanded[at] = entry[0];
  }
  return expanded;
}

/** By digest, the long strings that entered a run. A digest that two strings share maps to undefined. */
async function longStringsIn(run: WorkflowHandle): Promise<Map<string, string | undefined>> {
  const strings = new Map<string, string | undefined>();
  const collect = (value: unknown): void => {
    if (typeof value === 'object' && value !== null) return Object.values(value).forEach(collect);
    if (typeof value !== 'string') return;
    const digest = abbreviate(value);
    if (!isDigest(digest)) return;
    strings.set(digest, !strings.has(digest) || strings.get(digest) === value ? value : undefined);
  };

  const values = await inboundValues(run);
  const restored = values.map((value) => (value as { restored?: Page } | null)?.restored?.text);
  values.filter((_, at) => restored[at] === undefined).forEach(collect);
  // A copy that was given up ends in the middle of a line.
  for (const line of restored.join('').split('\n')) {
    try {
      collect(JSON.parse(line));
    } catch {
      continue;
    }
  }
  return strings;
}
