// What the ORMs' decorators say of a class. Each ORM keeps that on the global object or on the class,
// so none of them is imported.

/** A property that an ORM's decorator marks. */
interface OrmColumn {
  /** Its name in the database, if the decorator gives one. */
  name?: string;
  /** The ORM leaves it out of the entity's JSON. */
  isHidden?: boolean;
}

interface TypeOrmEntry {
  target: unknown;
  propertyName: string;
  options?: { name?: string };
}

interface MikroOrmEntity {
  class?: Function;
  className: string;
  path: string;
  properties: Record<string, { fieldName?: string; hidden?: boolean; getter?: boolean }>;
}

interface Stores {
  typeormMetadataArgsStorage?: Record<
    'columns' | 'relations' | 'relationIds' | 'embeddeds',
    TypeOrmEntry[]
  >;
  /** Of @nestjs/mongoose, the newest first. */
  MongoTypeMetadataStorage?: { properties: { target: unknown; propertyKey: string }[] };
  'mikro-orm-metadata'?: Record<string, MikroOrmEntity>;
}

const stores = globalThis as Stores;
const columnsByClass = new WeakMap<object, Map<string, OrmColumn>>();
const readSoFar = new WeakMap<object, number>();
let mikroOrmEntities = new Map<string, MikroOrmEntity>();

/** Reads what TypeORM and Nest's `@Prop` have recorded since the last call, and adds those classes to `found`. */
export function readNewColumns(found: unknown[]): void {
  const { typeormMetadataArgsStorage: typeOrm, MongoTypeMetadataStorage: nest } = stores;
  if (typeOrm) {
    for (const list of [
      typeOrm.columns,
      typeOrm.relations,
      typeOrm.relationIds,
      typeOrm.embeddeds,
    ]) {
      for (let at = list.length - unreadIn(list); at < list.length; at++) {
        const { target, propertyName, options } = list[at]!;
        found.push(addColumn(target, propertyName, options?.name));
      }
    }
  }
  if (nest) {
    for (const { target, propertyKey } of nest.properties.slice(0, unreadIn(nest.properties)))
      found.push(addColumn(target, propertyKey));
  }
}

/** Reads all of MikroORM's store, which has no size to tell cheaply that it grew, and gives its classes. */
export function readMikroOrmEntities(): unknown[] {
  const entities = Object.values(stores['mikro-orm-metadata'] ?? {});
  mikroOrmEntities = new Map(entities.map((one) => [`${one.className} ${one.path}`, one]));
  return entities.map((one) => one.class);
}

/** The columns and relations that exactly this class declares, as far as the stores have been read. */
export function ownColumns(target: Function): [string, OrmColumn][] {
  const sequelize = (Reflect.getOwnMetadata('sequelize:attributes', target.prototype as object) ??
    {}) as Record<string, { field?: string }>;
  return [
    ...(columnsByClass.get(target) ?? []),
    ...Object.entries(sequelize).map(([key, { field }]): [string, OrmColumn] => [
      key,
      { name: field },
    ]),
    ...mikroOrmColumns(target),
  ];
}

// A base class without `@Entity` is in the store only by its name and its file.
function mikroOrmColumns(target: Function): [string, OrmColumn][] {
  const symbol = Object.getOwnPropertySymbols(target).find(({ description }) =>
    description?.endsWith('PATH_SYMBOL'),
  );
  const entity = symbol && mikroOrmEntities.get(`${target.name} ${Reflect.get(target, symbol)}`);
  return Object.entries(entity?.properties ?? {})
    .filter(([, { getter }]) => !getter)
    .map(([key, { fieldName, hidden }]) => [key, { name: fieldName, isHidden: hidden }]);
}

// The target of an entity that has only a schema is its name.
function addColumn(target: unknown, property: string, name?: string): unknown {
  if (typeof target !== 'function') return undefined;
  const columns = columnsByClass.get(target) ?? new Map<string, OrmColumn>();
  columnsByClass.set(target, columns.set(property, { name }));
  return target;
}

function unreadIn(list: readonly unknown[]): number {
  const unread = list.length - (readSoFar.get(list) ?? 0);
  if (unread !== 0) readSoFar.set(list, list.length);
  return Math.max(unread, 0);
}
