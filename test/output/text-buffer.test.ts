import fc from 'fast-check';
import { TextBuffer } from '../../src/output/json/text-buffer';

test('it holds what a plain string would, through additions and cuts across its chunks', () => {
  const addition = fc.tuple(fc.string(), fc.nat(3000)).map(([part, times]) => part.repeat(times));
  const fractionKept = fc.nat(100).map((percent) => percent / 100);
  const steps = fc.array(fc.oneof(addition, addition, fractionKept), { minLength: 5 });
  const holds = fc.property(steps, (all) => {
    const buffer = new TextBuffer();
    let plain = '';
    for (const step of all) {
      if (typeof step === 'string') {
        buffer.add(step);
        plain += step;
      } else {
        plain = plain.slice(0, Math.floor(step * plain.length));
        buffer.cutTo(plain.length);
      }
    }
    expect([buffer.length, buffer.toString()]).toEqual([plain.length, plain]);
  });
  fc.assert(holds, { seed: 1, numRuns: 300 });
});
