import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';

/** A file, empty for each test, to which tools in any process add a line for each side effect. */
export function useEffects() {
  const folder = mkdtempSync(path.join(tmpdir(), 'toolhost-effects-'));
  const file = path.join(folder, 'effects');
  beforeEach(() => writeFileSync(file, ''));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return { file, read: () => readFileSync(file, 'utf8').split('\n').slice(0, -1) };
}
