import path from 'node:path';
import { succeed } from '../../support/processes';

const DTOS = 200;

// Nest is ESM-only, so the comparison runs in a process of its own. It exits with 1 if a DTO does not build.
test.each([1, 2])(
  "generated DTOs behave as they do behind Nest's ValidationPipe (seed %i)",
  async (seed) => {
    const script = path.join(__dirname, 'differential/main.mjs');
    const output = await succeed(process.execPath, ['--no-warnings', script, `${seed}`, `${DTOS}`]);
    const { totals, unused, faults } = JSON.parse(output);
    expect(faults.slice(0, 5)).toEqual([]);
    expect(unused).toEqual([]);
    expect(totals.dtos).toBe(DTOS);
    // Each outcome must be common, or the comparison would show little.
    expect(totals.bothAccept).toBeGreaterThan(totals.inputs / 4);
    expect(totals.bothReject).toBeGreaterThan(totals.inputs / 5);
    expect(totals.repaired).toBeGreaterThan(totals.inputs / 50);
    expect(totals.skippedTransform).toBeLessThan(totals.inputs / 50);
  },
  180_000,
);
