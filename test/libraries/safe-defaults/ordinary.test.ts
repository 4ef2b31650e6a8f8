import { WITHHELD } from '../../../src/core';
import { COPIES, HARMLESS } from './ordinary/values';
import { usePrograms } from './programs';

/**
 * The harmless values that cannot be told from a copy of an entity, each with the paths that it
 * loses. This is what the rules cost: a change may shorten the list, and should not lengthen it.
 */
const MARKED_WRONGLY: Record<string, string[]> = {
  supplier: ['id', 'phone'],
  'price list entry': ['id'],
  'sums by customer, named total': ['0.customerId'],
  'insert result': ['generatedMaps.0.id', 'generatedMaps.0.createdAt', 'generatedMaps.0.updatedAt'],
  'form errors': ['errors.password'],
  'payment: charge with a customer': ['id'],
  'payment: customer': ['id', 'phone'],
};

const MARKED_RIGHTLY: Record<string, string[]> = {
  "the shop's product": ['id', 'costPrice'],
  "the clinic's patient": ['ssn', 'createdAt'],
  "the tracker's account": ['status', 'totpSeed'],
};

const APPS = ['shop', 'clinic', 'tracker'];
const LOAD_ORDERS = APPS.flatMap((first) => {
  const rest = APPS.filter((app) => app !== first);
  return [
    [first, ...rest],
    [first, ...rest.toReversed()],
  ];
});

const run = usePrograms();
const reports: Record<string, string[]>[] = [];
beforeAll(async () => {
  for (const [at, apps] of LOAD_ORDERS.entries())
    reports.push(await run('ordinary', { apps, seed: at * 1000 }));
}, 180_000);

/** The different texts that Claude got for a value, over all orders of loading and of calls. */
function answersFor(name: string) {
  return [...new Set(reports.flatMap((answers) => answers[name]))];
}

/** A value's JSON, with the marker at these paths. */
function marked(value: unknown, paths: string[]) {
  const copy: any = JSON.parse(JSON.stringify(value));
  for (const keys of paths.map((path) => path.split('.'))) {
    const last = keys.pop()!;
    keys.reduce((holder, key) => holder[key], copy)[last] = WITHHELD;
  }
  return JSON.stringify(copy);
}

test.each(Object.keys(COPIES))('a raw row of %s loses what its class hides', (name) => {
  expect(answersFor(name)).toEqual([marked(COPIES[name], MARKED_RIGHTLY[name]!)]);
});

test.each(Object.keys(HARMLESS).filter((name) => !(name in MARKED_WRONGLY)))(
  'unchanged: %s',
  (name) => expect(answersFor(name)).toEqual([JSON.stringify(HARMLESS[name])]),
);

test.each(Object.entries(MARKED_WRONGLY))('marked wrongly: %s loses %j', (name, paths) => {
  expect(answersFor(name)).toEqual([marked(HARMLESS[name], paths)]);
});
