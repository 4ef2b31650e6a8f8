// The history keeps whatever a client sends, so the default rules apply before anything is sent.
import { isRecord, WITHHELD } from '../../../core';
import type { JsonObject } from '../../../core';
import { isEveryday, Serialiser } from '../../../internal';
import type { ResultSettings } from '../../../internal';
import type { Shown } from '../protocol';

type Reporting = Pick<ResultSettings, 'toolName' | 'onWithheld'>;

const SETTINGS: ResultSettings = {
  maxChars: Number.MAX_SAFE_INTEGER,
  returns: undefined,
  groups: () => [],
  textOnly: true,
  isParsed: true,
};

let sharedSerialiser: Serialiser | undefined;

/** Whether the default rules would change some JSON data. */
export function holdsSecrets(data: unknown): boolean {
  const filtered = byDefaultRules(data, [], { onWithheld: () => undefined });
  return JSON.stringify(filtered) !== JSON.stringify(data);
}

/** JSON data with a marker for each value that the default rules withhold, unless its tool shows it. */
export function withoutSecrets(data: unknown, shown: Shown = {}): unknown {
  const { toolName, groups = [], declared = [] } = shown;
  const filter = (value: unknown, classIndex: number | null): unknown => {
    const names = classIndex === null ? undefined : declared[classIndex];
    if (names && Array.isArray(value)) return value.map((item) => filter(item, classIndex));
    if (!names || !isRecord(value)) return byDefaultRules(value, groups, { toolName });
    const keys = Object.keys(value).filter((key) => Object.hasOwn(names, key));
    // The declared keys stay in place, since a copy of an entity is known by all of its keys.
    const rest = { ...value, ...Object.fromEntries(keys.map((key) => [key, WITHHELD])) };
    return {
      ...(byDefaultRules(rest, groups, { toolName }) as JsonObject),
      ...Object.fromEntries(keys.map((key) => [key, filter(value[key], names[key] ?? null)])),
    };
  };
  return filter(data, 0);
}

/** What Claude would be told of a thrown value by default. On a worker, `filter` is the host's. */
export function errorWithoutSecrets(error: unknown, filter = serialiser()): string {
  return byDefaultRules(filter.errorText(error, SETTINGS), [], {}, filter) as string;
}

/**
 * Throws for a context that holds what the default rules withhold. A marker in its place would not do,
 * since a guard or a tool would take that for the value.
 */
export function refuseSecretsIn(context: unknown): void {
  const onWithheld = (name: string, reason: string): void => {
    // An entity may hide its `tenantId` from Claude, but such ids are what a context is for.
    if (isEveryday(name)) return;
    throw new TypeError(
      `context holds "${name}", which must not be stored in the workflow's history, because ${reason}. Give only ids, such as context: { userId: user.id }, and load the rest on the worker. If it is no secret, give it another name.`,
    );
  };
  byDefaultRules(context, [], { onWithheld });
}

function byDefaultRules(
  data: unknown,
  groups: readonly string[],
  reporting: Reporting,
  filter = serialiser(),
): unknown {
  // In a list, text stays JSON too. Plain data runs none of the app's code, so nothing is awaited.
  const text = filter.content([data], { ...SETTINGS, ...reporting, groups: () => groups });
  return (JSON.parse(text as string) as unknown[])[0];
}

function serialiser(): Serialiser {
  return (sharedSerialiser ??= new Serialiser());
}
