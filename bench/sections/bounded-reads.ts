import { inOwnSchema } from '../database';
import { probe } from '../probe';
import type { Paged } from '../probes/bounded-reads';
import { duration, verdict, whole } from '../report';
import type { Section } from '../report';

const HEAP = ['--max-old-space-size=96'];
const [EARLY, LATE] = [100, 5000];
// What a POST reads grows until the next summary, which comes about every 65 turns.
const AROUND = 35;
const LARGE_TURNS = 2000;

/** What one POST reads early and late in a chat, and a large transcript in pages, under a small heap. */
export const boundedReads: Section = {
  title: 'Reading a long chat',
  measure: () =>
    inOwnSchema(async (url, schema) => {
      const reads = probe<number[]>('bounded-reads', [url, schema, 'posts', LATE + AROUND], HEAP);
      const [early = 0, late = 0] = [EARLY, LATE].map((turn) =>
        Math.max(...reads.slice(turn - AROUND, turn + AROUND)),
      );
      const paged = probe<Paged>('bounded-reads', [url, schema, 'pages', LARGE_TURNS], HEAP);
      return [
        [
          [`The most that a POST reads, within ${AROUND} turns of`, 'Bytes', 'Ratio', 'At most'],
          [`Turn ${whole(EARLY)}`, whole(early), '', ''],
          [
            `Turn ${whole(LATE)}`,
            whole(late),
            (late / early).toFixed(2),
            verdict(2, late <= 2 * early),
          ],
        ],
        [
          ['Transcript', 'Pages', 'Time a page'],
          [`${whole(paged.bytes / 1e6)} MB`, whole(paged.pages), duration(paged.ms / paged.pages)],
        ],
      ];
    }),
};
