// Plays many scenarios against the built package: npm run test:scenarios -- <count> [first seed] [hostile]
import { directApi } from './direct-api';
import { reached } from './facts';
import { playScenario } from './scenario';

const CHUNK = 2000;

async function main(count: number, firstSeed: number, mode?: string) {
  if (
    !Number.isSafeInteger(count) ||
    count < 1 ||
    !Number.isSafeInteger(firstSeed) ||
    (mode ?? 'hostile') !== 'hostile'
  ) {
    throw new TypeError('Usage: npm run test:scenarios -- <count> [first seed] [hostile]');
  }
  // The library warns of each ledger write that a scenario fails.
  process.removeAllListeners('warning');
  let failed = 0;
  let cpu = process.cpuUsage();
  for (let played = 1; played <= count; played++) {
    const seed = firstSeed + played - 1;
    const [violation] = await playScenario(seed, directApi, mode === 'hostile');
    if (violation) {
      failed += 1;
      console.log(`Seed ${seed}: ${violation.slice(0, 600)}`);
    }
    if (played % CHUNK === 0 || played === count) {
      const { user, system } = process.cpuUsage(cpu);
      cpu = process.cpuUsage();
      const each = ((user + system) / 1000 / (played % CHUNK || CHUNK)).toFixed(2);
      console.log(`${played} played, up to seed ${seed}; ${failed} failed; ${each} ms of CPU each`);
    }
  }
  for (const what of [...reached.keys()].sort()) console.log(`${reached.get(what)}\t${what}`);
  process.exitCode = failed > 0 ? 1 : 0;
}

main(Number(process.argv[2]), Number(process.argv[3] ?? 1), process.argv[4]).catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
