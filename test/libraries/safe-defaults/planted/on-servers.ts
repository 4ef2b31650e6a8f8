import { eq } from 'drizzle-orm';
import { drizzle } from 'drizzle-orm/node-postgres';
import { Kysely, PostgresDialect } from 'kysely';
import { Pool } from 'pg';
import { Sequelize } from 'sequelize';
import { DataSource } from 'typeorm';
import type { Sources, ValueSource } from './cases';
import { AuthorModel, CREATE_LOGIN, defineModels, Driver, EssayModel } from './entities';
import { loginTable, mongoose, Owner, ownerTable, Pet, Trip } from './entities';

/** The URLs of two empty databases. */
export interface Servers {
  postgres: string;
  mongo: string;
}

/** A source that first stores a record, and then reads it back by its visible text. */
function stored(write: ValueSource, read: (visible: string) => unknown): ValueSource {
  return async (visible, secret) => {
    await write(visible, secret);
    return read(visible);
  };
}

/** The sources that read from Postgres and MongoDB. */
export async function onServers({ postgres: url, mongo }: Servers): Promise<Sources> {
  const typeorm = new DataSource({
    type: 'postgres',
    url,
    entities: [Owner, Pet],
    synchronize: true,
  });
  await typeorm.initialize();
  const pool = new Pool({ connectionString: url });
  await pool.query(CREATE_LOGIN);
  const db = drizzle(pool);
  const kysely = new Kysely<any>({ dialect: new PostgresDialect({ pool }) });
  const sequelize = new Sequelize(url, { logging: false });
  defineModels(sequelize);
  await sequelize.sync();
  await mongoose.connect(mongo);
  await AuthorModel.createIndexes();

  const addOwner: ValueSource = (name, secret) =>
    typeorm.manager.save(Owner, {
      name,
      iban: secret,
      pets: [{ species: 'cat', microchip: secret }],
    });
  const addLogin: ValueSource = (...texts) =>
    pool.query('INSERT INTO login VALUES ($1, 0, $2)', texts);
  const addTrip: ValueSource = (name, licence) =>
    Trip.create(
      { destination: name, driver: { name, city: 'Oslo', licence } },
      { include: 'driver' },
    );
  const addEssay: ValueSource = async (penName, legalName) =>
    EssayModel.create({
      title: penName,
      author: await AuthorModel.create({ penName, age: 40, legalName }),
    });
  const rows = async (text: string, name: string) => (await pool.query(text, [name])).rows;

  const values: Sources['values'] = {
    'pg: rows': stored(addOwner, (name) => rows('SELECT * FROM owner WHERE name = $1', name)),
    'pg: a whole result': stored(addOwner, (name) =>
      pool.query('SELECT * FROM owner WHERE name = $1', [name]),
    ),
    'pg: two of the columns': stored(addOwner, (name) =>
      rows('SELECT name, iban FROM owner WHERE name = $1', name),
    ),
    'pg: rows in a JSON column': stored(addOwner, (name) =>
      rows(
        'SELECT name, json_agg(pet) AS pets FROM owner JOIN pet ON "ownerId" = owner.id WHERE name = $1 GROUP BY name',
        name,
      ),
    ),
    'pg: password_hash': stored(addLogin, (name) =>
      rows('SELECT * FROM login WHERE name = $1', name),
    ),
    'TypeORM: query': stored(addOwner, (name) =>
      typeorm.query('SELECT * FROM owner WHERE name = $1', [name]),
    ),
    'TypeORM: an insert that returns its row': (name, iban) =>
      typeorm
        .createQueryBuilder()
        .insert()
        .into(Owner)
        .values({ name, iban })
        .returning('*')
        .execute(),
    'Drizzle: select': stored(addOwner, (name) =>
      db.select().from(ownerTable).where(eq(ownerTable.name, name)),
    ),
    'Kysely: selectAll': stored(addOwner, (name) =>
      kysely.selectFrom('owner').selectAll().where('name', '=', name).execute(),
    ),
    'Sequelize: raw': stored(addTrip, (name) => Driver.findAll({ where: { name }, raw: true })),
    'Sequelize: raw, with an include': stored(addTrip, (destination) =>
      Trip.findAll({ where: { destination }, include: 'driver', raw: true }),
    ),
    'Sequelize: raw, with a nested include': stored(addTrip, (destination) =>
      Trip.findAll({ where: { destination }, include: 'driver', raw: true, nest: true }),
    ),
    'Mongoose: lean': stored(addEssay, (penName) => AuthorModel.find({ penName }).lean()),
    'Mongoose: lean, populated': stored(addEssay, (title) =>
      EssayModel.findOne({ title }).populate('author').lean(),
    ),
    'Mongoose: toObject': stored(addEssay, async (penName) =>
      (await AuthorModel.findOne({ penName })).toObject(),
    ),
    'Mongoose: aggregate': stored(addEssay, (title) =>
      EssayModel.aggregate()
        .match({ title })
        .lookup({ from: 'authors', localField: 'author', foreignField: '_id', as: 'authors' }),
    ),
    "MongoDB's driver": stored(addEssay, (penName) => AuthorModel.collection.findOne({ penName })),
  };

  const twice = (write: ValueSource) => async (secret: string) => {
    for (const name of ['first', 'second']) await write(name, secret);
  };
  const errors: Sources['errors'] = {
    'pg: a bad integer': (secret) => pool.query('SELECT $1::integer', [secret]),
    'pg: a duplicate': twice((...texts) =>
      pool.query('INSERT INTO owner (name, iban) VALUES ($1, $2)', texts),
    ),
    'pg: a syntax error': (secret) => pool.query(`SELECT 1 '${secret}'`),
    'TypeORM: a bad integer': (secret) => typeorm.manager.findOneBy(Owner, { id: secret as never }),
    'TypeORM: a duplicate': twice(addOwner),
    'Drizzle: a failed insert': (passwordHash) =>
      db.insert(loginTable).values({ attempts: 0.5, passwordHash }),
    'Sequelize: a bad integer': (id) => Driver.findOne({ where: { id } }),
    'Mongoose: a duplicate': twice(addEssay),
    'Mongoose: no such document': (legalName) => AuthorModel.findOne({ legalName }).orFail(),
  };

  return {
    values,
    errors,
    close: () =>
      Promise.all([typeorm.destroy(), pool.end(), sequelize.close(), mongoose.disconnect()]),
  };
}
