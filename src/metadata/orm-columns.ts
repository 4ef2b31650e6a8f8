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
  /** Of @nestjs/mongoose. */
  MongoTypeMetadataStorage?: { properties: { target: unknown; propertyKey: string }[] };
  'mikro-orm-metadata'?: Record<string, MikroOrmEntity>;
}

const stores = globalThis as Stores;
const columnsByClass = new Map<unknown, Map<string, OrmColumn>>();
let mikroOrmEntities = new Map<string, MikroOrmEntity>();

/** How many entries TypeORM and Nest's `@Prop` have recorded. It is quick in an app of any size. */
export function ormEntryCount(): number {
  const props = stores.MongoTypeMetadataStorage?.properties.length ?? 0;
  return typeOrmLists().reduce((sum, { length }) => sum + length, props);
}

/** Reads the ORMs' stores, and gives each entity's class, or its name if it has only a schema. */
export function readOrmStores(): unknown[] {
  for (const { target, propertyName, options } of typeOrmLists().flat())
    addColumn(target, propertyName, options?.name);
  for (const { target, propertyKey } of stores.MongoTypeMetadataStorage?.properties ?? [])
    addColumn(target, propertyKey);
  const entities = Object.values(stores['mikro-orm-metadata'] ?? {});
  mikroOrmEntities = new Map(entities.map((one) => [`${one.className} ${one.path}`, one]));
  return [...columnsByClass.keys(), ...entities.map((one) => one.class)];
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

function typeOrmLists(): TypeOrmEntry[][] {
  const store = stores.typeormMetadataArgsStorage;
  return store ? [store.columns, store.relations, store.relationIds, store.embeddeds] : [];
}

function addColumn(target: unknown, property: string, name?: string): void {
  const columns = columnsByClass.get(target) ?? new Map<string, OrmColumn>();
  columnsByClass.set(target, columns.set(property, { name }));
}
