import { callTool } from 'toolhost/testing';
import { SLIPS } from './slips';
import type { Mended } from './slips';
import { WAYS } from './ways';

const CASES = SLIPS.map(([fields, sent, outcome]) => ({
  title: `${JSON.stringify(fields)} given ${JSON.stringify(sent)}`,
  fields,
  sent,
  outcome,
}));
const refused = CASES.filter(({ outcome }) => outcome instanceof RegExp);
const taken = CASES.filter(({ outcome }) => !(outcome instanceof RegExp));

describe.each(Object.entries(WAYS))('a tool declared %s', (_, declare) => {
  describe.each([
    ['at the root', false],
    ['nested', true],
  ])('%s', (_, nested) => {
    const wrap = (row: unknown) => (nested ? { rows: [row] } : row);
    const place = (repair: string) => (nested ? `rows[0].${repair}`.replace('. ', ' ') : repair);

    test.each(taken)('takes $title', async ({ fields, sent, outcome }) => {
      const { value, repairs } = outcome as Mended;
      // Only a tool that changes nothing drops an empty value. See writes.test.ts for the others.
      const readOnly = repairs.some((repair) => repair.endsWith('dropped_empty'));
      const tool = declare(fields, nested, {}, { readOnly });
      const received = await tool.value(wrap(sent));
      expect(received).toEqual(wrap(value));
      expect(JSON.stringify(received)).toBe(JSON.stringify(wrap(value)));

      const call = await tool.call(wrap(sent));
      expect(call.repairs.map(({ path, kind }) => `${path} ${kind}`)).toEqual(repairs.map(place));
      expect(call.input).toEqual(wrap(sent));

      const unmended = await declare(fields, nested, { repair: false }, { readOnly }).problems(
        wrap(sent),
      );
      expect(unmended.length > 0).toBe(repairs.length > 0);
    });

    test.each(refused)('refuses $title', async ({ fields, sent, outcome }) => {
      const line = new RegExp(`^${nested ? 'rows\\[0\\]\\.' : ''}${(outcome as RegExp).source}`);
      for (const repair of [true, false]) {
        const problems = await declare(fields, nested, { repair }).problems(wrap(sent));
        expect(problems).toContainEqual(expect.stringMatching(line));
      }
    });
  });

  test('runs with no parameters', async () => {
    const tool = declare({}, false, { repair: false });
    expect(await tool.value({})).toEqual({});
    expect(await tool.value(undefined)).toEqual({});
    expect(await tool.problems({ a: 1 })).toEqual(['a: unknown key; this takes no keys']);
  });

  test('reports a refused call as invalid, with no repairs', async () => {
    const call = await declare({ a: 'integer', b: 'integer' }, false).call({ a: '1', b: 'x' });
    expect(call).toMatchObject({ outcome: 'invalid', repairs: [] });
  });

  test.each(['Probe', 'lookup'])('is named, and not run, for a call of %s', async (name) => {
    const tool = declare({}, false);
    const result = await callTool(tool.host, name);
    expect(result).toMatchObject({ is_error: true, content: expect.stringContaining('probe') });
    expect(tool.received).toEqual([]);
  });
});
