import { probe } from '../probe';
import type { Sample } from '../probes/long-chat';
import { duration, whole } from '../report';
import type { Section } from '../report';

const TURNS = 2000;
const SUMMARIES_A_ROW = 5;

const samplesOf = (turns: number): Sample[] =>
  probe('long-chat', [turns], ['--expose-gc', '--no-flush-bytecode']);

/** Whether a turn costs more time or memory late in a chat. A row runs from one summary to a later one. */
export const longChat: Section = {
  title: 'A chat of 2,000 turns',
  async check() {
    samplesOf(10);
  },
  async measure() {
    const samples = samplesOf(TURNS).filter((_, at) => at % SUMMARIES_A_ROW === 0);
    const rows = samples.slice(1).map((end, at) => {
      const start = samples[at]!;
      return [
        `${whole(start.turn + 1)} to ${whole(end.turn)}`,
        duration((end.ms - start.ms) / (end.turn - start.turn)),
        `${whole(end.heap / 1000)} kB`,
      ];
    });
    return [[['Turns', 'CPU time a turn', 'Heap at the end'], ...rows]];
  },
};
