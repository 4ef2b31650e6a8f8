import { Slot, Written } from './draft';
import type { Draft } from './draft';
import { JsonText } from './json-text';

/** The walk's data as well-formed JSON within the cap, with a note at each cut. */
export function writeWithinCap(data: unknown, { settings, unvisited }: Draft): string | undefined {
  const out = new JsonText(settings.maxChars);

  function write(value: unknown): void {
    if (value instanceof Written) out.literal(value.text);
    else if (typeof value === 'string') out.string(value);
    else if (typeof value !== 'object' || !value) out.literal(JSON.stringify(value ?? null));
    else if (Array.isArray(value)) writeMembers(value, value);
    else {
      const entries = value instanceof Map ? [...value] : Object.entries(value);
      const present = entries.filter(([, member]) => filled(member) !== undefined);
      writeMembers(
        value,
        present.map(([, member]) => member),
        present.map(([name]) => name),
      );
    }
  }

  function writeMembers(holder: object, members: unknown[], names?: string[]): void {
    let written = 0;
    let fits = true;
    out.open(names === undefined);
    for (; fits && written < members.length; written++) {
      out.startMember(names?.[written]);
      write(filled(members[written]));
      fits = out.endMember();
    }
    const beyond = unvisited.has(holder) ? unvisited.get(holder) : 0;
    if (fits && beyond === 0) out.close();
    else out.closeCut(beyond === undefined ? undefined : beyond + members.length - written);
  }

  if (filled(data) === undefined) return undefined;
  write(filled(data));
  return out.finish();
}

function filled(value: unknown): unknown {
  return value instanceof Slot ? value.value : value;
}
