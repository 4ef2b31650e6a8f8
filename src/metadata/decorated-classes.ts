// The decorator libraries' stores only grow, so their sizes tell whether a class has been loaded, and
// nothing is read until one has. That keeps the cost of a result the same in an app of any size.
import { graphqlStore } from './graphql';
import { ormEntryCount, readOrmStores } from './orm-columns';
import { loadedBuilds, storesOf } from './transformer-stores';
import { validatorStore } from './validator';

type Store = ReadonlyMap<unknown, unknown>;

/**
 * How far a store has been read. A Map's iterator also gives the keys that are added later. Each host
 * that uses `rules` adds classes, so an app that builds many must not read a store from its start.
 */
interface Cursor {
  keys: Iterator<unknown>;
  read: number;
}

const cursors = new Map<Store, Cursor>();
const listed = new Set<unknown>();
const classes: Function[] = [];
let ormEntriesRead: number | undefined;

/**
 * Each class that has a decorator of a library whose store can be listed, in the order in which they
 * were found. The list only grows, so its length tells whether there is a new class.
 */
export function decoratedClasses(): readonly Function[] {
  const found: unknown[] = [];
  const graphql = graphqlStore();
  if (graphql) follow(graphql);
  readNewKeys(found);
  if (found.length === 0 && ormEntryCount() === ormEntriesRead) return classes;
  ormEntriesRead = ormEntryCount();

  // These have no cheap test for a change, so they are read whenever another store has grown.
  for (const store of [validatorStore(), ...loadedBuilds().flatMap(storesOf)]) follow(store);
  readNewKeys(found);
  for (const one of [...readOrmStores(), ...found]) {
    if (typeof one !== 'function' || !one.prototype || listed.has(one)) continue;
    listed.add(one);
    classes.push(one);
  }
  return classes;
}

function follow(store: Store): void {
  if (!cursors.has(store)) cursors.set(store, { keys: store.keys(), read: 0 });
}

// An iterator that has once reported its end gives nothing more, so none is asked past the size.
function readNewKeys(found: unknown[]): void {
  for (const [store, cursor] of cursors)
    for (; cursor.read < store.size; cursor.read++) found.push(cursor.keys.next().value);
}
