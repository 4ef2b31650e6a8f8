import { checkOptions, EXPECT, isRecord, wholeNumber } from '../core';
import type { Expectations } from '../core';

/** What the options must be that are the same in a process and on Temporal. */
export const LOOP_OPTIONS = {
  cache: {
    holds: (value) => EXPECT.flag.holds(value) || value === '1h',
    as: "true, false or '1h'",
  },
  compact: {
    holds(value) {
      if (isRecord(value))
        checkOptions(value, { atTokens: wholeNumber(1), instructions: EXPECT.text }, 'compact');
      return isRecord(value) || EXPECT.flag.holds(value);
    },
    as: 'true, false or { atTokens, instructions }',
  },
  refresh: EXPECT.flag,
} satisfies Expectations;
