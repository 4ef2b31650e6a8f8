// One oversized call, as the first call of a process, so that nothing is warm.
import assert from 'node:assert/strict';
import { toolUse } from 'toolhost/testing';
import { serveProbe } from '../probe';
import type { Result } from '../sides/side';
import { hostOf } from '../sides/toolhost';
import { once } from '../timing';
import { listTool, orderOf, orderTool } from '../tools';
import type { BenchTool } from '../tools';

const DEPTH = 100_000;
const MILLION = 1_000_000;
const DEFAULT_CAP = 100_000;

interface Oversized {
  tool: BenchTool;
  input: unknown;
  check(result: Result): void;
}

function refused(input: unknown, limit: RegExp): Oversized {
  return {
    tool: orderTool,
    input,
    check({ is_error: isError, content }) {
      assert(isError);
      assert.match(content as string, limit);
    },
  };
}

const CASES: Record<string, () => Oversized> = {
  depth: () =>
    refused(JSON.parse(`${'{"items":'.repeat(DEPTH)}1${'}'.repeat(DEPTH)}`), /64 levels/),
  items: () => refused(orderOf(MILLION), /200,000 values/),
  rows: () => ({
    tool: listTool(MILLION),
    input: {},
    check({ is_error: isError, content }) {
      const text = content as string;
      assert(!isError && text.length <= DEFAULT_CAP && !text.includes('secret'));
      assert((JSON.parse(text) as unknown[]).length > 1000);
      assert.match(text, /99\d,\d{3} more/);
    },
  }),
};

serveProbe(async (name) => {
  const oversized = CASES[name]!();
  const host = hostOf([oversized.tool]);
  const call = toolUse(oversized.tool.name, oversized.input);
  const begun = performance.now();
  const result = await once({ perform: () => host.dispatch(call) });
  const ms = performance.now() - begun;
  oversized.check(result);
  return ms;
});
