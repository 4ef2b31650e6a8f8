// Sends each case along each path, and prints where its texts turned up.
import { inspect } from 'node:util';
import { casesOf } from './cases';
import type { Case } from './cases';
import { PATHS } from './paths';
import type { Finding } from './report';

// Unlike JSON, this also shows what an error or a Map in an event holds.
const WHOLE = { depth: null, maxArrayLength: null, maxStringLength: null };

async function follow(planted: Case): Promise<Finding> {
  const { value, ...described } = planted;
  const textsIn = (place: unknown) => {
    const text = inspect(place, WHOLE);
    return [...planted.secrets, ...planted.visible].filter((wanted) => text.includes(wanted));
  };
  const found: Record<string, Record<string, string[]>> = {};
  for (const [name, send] of Object.entries(PATHS)) {
    const places = Object.entries(await send(planted));
    found[name] = Object.fromEntries(places.map(([place, held]) => [place, textsIn(held)]));
  }
  // Last, so that it also shows that no path took the secret out of the app's own object.
  return { ...described, inValue: textsIn(value), found };
}

async function main() {
  const { servers } = JSON.parse(process.argv[2]!);
  const sources = servers
    ? await (await import('./on-servers')).onServers(servers)
    : await (await import('./in-process')).inProcess();
  const findings: Finding[] = [];
  for (const planted of await casesOf(sources)) findings.push(await follow(planted));
  await sources.close();
  console.log(JSON.stringify(findings));
}

void main();
