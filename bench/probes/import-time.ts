// Loads the peers and then toolhost, in a process that has loaded neither.
import { serveProbe } from '../probe';

function msToLoad(...names: string[]): number {
  const begun = performance.now();
  for (const name of names) require(name);
  return performance.now() - begun;
}

serveProbe(async () => [
  msToLoad('@anthropic-ai/sdk', 'class-validator', 'class-transformer'),
  msToLoad('toolhost'),
]);
