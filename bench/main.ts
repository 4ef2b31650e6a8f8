import { cpus, loadavg } from 'node:os';
import { markdown } from './report';
import type { Section } from './report';
import { boundedReads } from './sections/bounded-reads';
import { bytes } from './sections/bytes';
import { cost } from './sections/cost';
import { handover } from './sections/handover';
import { heap } from './sections/heap';
import { importTime } from './sections/import-time';
import { largeResults } from './sections/large-results';
import { limits } from './sections/limits';
import { longChat } from './sections/long-chat';
import { manyClasses } from './sections/many-classes';
import { manyRoutes } from './sections/many-routes';
import { manyConversations } from './sections/many-conversations';
import { manyTools } from './sections/many-tools';
import { peers } from './sections/peers';
import { queries } from './sections/queries';
import { route } from './sections/route';
import { sharedPool } from './sections/shared-pool';
import { storedBytes } from './sections/stored-bytes';
import { tenTimes } from './sections/ten-times';

const QUICK = '--quick';
const SECTIONS: Record<string, Section> = {
  cost,
  large: largeResults,
  long: longChat,
  peers,
  tools: manyTools,
  classes: manyClasses,
  size: tenTimes,
  heap,
  import: importTime,
  bytes,
  limits,
  stored: storedBytes,
  reads: boundedReads,
  pool: sharedPool,
  lists: manyConversations,
  route,
  handover,
  routes: manyRoutes,
  queries,
};

async function main(names: string[], isQuick: boolean): Promise<void> {
  const load = loadavg()[0]!.toFixed(2);
  console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}, load ${load}`);
  for (const section of names.map((name) => SECTIONS[name]!)) {
    await section.check?.();
    if (isQuick) {
      if (section.check) console.log(`checked: ${section.title}`);
    } else {
      console.log(`\n## ${section.title}\n`);
      console.log((await section.measure()).map(markdown).join('\n\n'));
    }
  }
}

const args = process.argv.slice(2);
const asked = args.filter((arg) => arg !== QUICK);
const known = Object.keys(SECTIONS);
if (asked.every((name) => known.includes(name))) {
  void main(asked.length > 0 ? asked : known, args.includes(QUICK));
} else {
  console.error(`Usage: npm run bench -- [${QUICK}] [${known.join('] [')}]`);
  process.exitCode = 2;
}
