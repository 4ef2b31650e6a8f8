import { Slot } from './draft';
import type { Draft } from './draft';
import { JsonText } from './json-text';

/** The walk's data as well-formed JSON within the cap, with a note at each cut. */
export function writeWithinCap(data: unknown, { settings, unvisited }: Draft): string | undefined {
  const out = new JsonText(settings.maxChars);

  function write(value: unknown): void {
    if (typeof value === 'string') return out.string(value);
    if (typeof value !== 'object' || value === null)
      return out.literal(JSON.stringify(value ?? null));
    const members = membersOf(value);
    let written = 0;
    let fits = true;
    out.open(Array.isArray(value));
    while (fits && written < members.length) {
      const [name, member] = members[written++]!;
      out.startMember(name);
      write(member);
      fits = out.endMember();
    }
    const beyond = unvisited.has(value) ? unvisited.get(value) : 0;
    if (fits && beyond === 0) out.close();
    else out.closeCut(beyond === undefined ? undefined : beyond + members.length - written);
  }

  if (filled(data) === undefined) return undefined;
  write(filled(data));
  return out.finish();
}

function membersOf(value: object): [string | undefined, unknown][] {
  if (Array.isArray(value)) return value.map((item) => [undefined, filled(item)]);
  const entries = value instanceof Map ? [...value] : Object.entries(value);
  return entries
    .map(([name, member]): [string, unknown] => [name, filled(member)])
    .filter(([, member]) => member !== undefined);
}

function filled(value: unknown): unknown {
  return value instanceof Slot ? value.value : value;
}
