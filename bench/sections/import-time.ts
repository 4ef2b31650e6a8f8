import { probe } from '../probe';
import { duration, verdict } from '../report';
import type { Section } from '../report';
import { median } from '../timing';

const PROCESSES = 21;
const MAX_MS = 20;

/** What loading toolhost adds to loading its peers. */
export const importTime: Section = {
  title: 'Import time',
  async check() {
    probe('import-time', []);
  },
  async measure() {
    const samples = Array.from({ length: PROCESSES }, () =>
      probe<[number, number]>('import-time', []),
    );
    const theirs = median(samples.map(([ms]) => ms));
    const ours = median(samples.map(([, ms]) => ms));
    const row = [duration(theirs), duration(ours), verdict(duration(MAX_MS), ours < MAX_MS)];
    return [[['The three peers', 'toolhost adds', 'Under'], row]];
  },
};
