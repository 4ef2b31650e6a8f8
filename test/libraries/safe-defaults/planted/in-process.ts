/* oxlint-disable typescript/no-misused-spread -- copies that lose their class are the subject */
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { PGlite } from '@electric-sql/pglite';
import axios from 'axios';
import { drizzle } from 'drizzle-orm/pglite';
import { Sequelize } from 'sequelize';
import { DataSource } from 'typeorm';
import type { Sources } from './cases';
import { AuthorModel, Contract, CREATE_LOGIN, defineModels, Driver, Employee } from './entities';
import { EssayModel, GymModel, loginTable, Owner, Painting, Pet } from './entities';

function make<T extends object>(type: new () => T, values: Partial<T>) {
  return Object.assign(new type(), values);
}

/** A server on loopback that answers 401, or drops the connection for `/drop`. */
async function refusingServer() {
  const server = createServer(({ url, socket }, response) =>
    url!.startsWith('/drop') ? socket.destroy() : response.writeHead(401).end('Sign in.'),
  ).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return { server, address: `127.0.0.1:${(server.address() as AddressInfo).port}` };
}

/** The sources that need no database server. */
export async function inProcess(): Promise<Sources> {
  const sqlite = new DataSource({ type: 'sqljs', entities: [Owner, Pet], synchronize: true });
  await sqlite.initialize();
  const pglite = await PGlite.create();
  await pglite.exec(`${CREATE_LOGIN}; CREATE TABLE citizen (id serial, email text, ssn text)`);
  const db = drizzle(pglite);
  defineModels(new Sequelize('postgres://127.0.0.1/unused'));
  const { server, address } = await refusingServer();
  const http = axios.create({ baseURL: `http://${address}`, proxy: false });

  const owner = (name: string, iban: string) => make(Owner, { id: 1, name, iban });
  const author = (penName: string, legalName: string) =>
    new AuthorModel({ penName, age: 40, legalName });
  const driver = (name: string, licence: string) => Driver.build({ name, city: 'Oslo', licence });
  async function loadOwner(name: string, secret: string) {
    const pets = [{ species: 'cat', microchip: secret }];
    const { id } = await sqlite.manager.save(Owner, { name, iban: secret, pets });
    return sqlite.manager.findOneOrFail(Owner, { where: { id }, relations: { pets: true } });
  }

  const values: Sources['values'] = {
    'an entity': owner,
    'a spread': (name, iban) => ({ ...owner(name, iban) }),
    'a spread with another key': (name, iban) => ({ ...owner(name, iban), extra: 1 }),
    'a spread with one key less': (name, iban) => {
      const { id, ...rest } = owner(name, iban);
      return rest;
    },
    'Object.assign': (name, iban) => Object.assign({ extra: 1 }, owner(name, iban)),
    structuredClone: (name, iban) => structuredClone(owner(name, iban)),
    'a copy with an inactive group': (name, salary) => ({
      ...make(Employee, { name, email: 'a@example.com', salary }),
    }),
    'a copy under a class-level @Exclude': (title, appraisal) => ({
      ...make(Painting, { title, year: 1900, appraisal }),
    }),
    'a copy with an inherited @Exclude': (party, auditTrail) => ({
      ...make(Contract, { party, term: '1 year', auditTrail }),
    }),
    "a client's settings": (host, password) => ({ host, password, query() {}, end() {} }),
    'TypeORM: a spread with relations': async (...texts) => ({ ...(await loadOwner(...texts)) }),
    'TypeORM: a clone with relations': async (...texts) =>
      structuredClone(await loadOwner(...texts)),
    'TypeORM: what save gives for a plain object': (name, iban) =>
      sqlite.manager.save(Owner, { name, iban }),
    'TypeORM: getRawMany with a join': async (name, secret) => {
      await loadOwner(name, secret);
      const owners = sqlite.manager.createQueryBuilder(Owner, 'o').where({ name });
      return owners.leftJoinAndSelect('o.pets', 'p').getRawMany();
    },
    'sql.js: a raw join': async (name, secret) => {
      await loadOwner(name, secret);
      const join = 'SELECT * FROM owner JOIN pet ON pet.ownerId = owner.id WHERE name = ?';
      return sqlite.query(join, [name]);
    },
    'PGlite: a row of a class that is never built': (...texts) =>
      pglite.query('INSERT INTO citizen (email, ssn) VALUES ($1, $2) RETURNING *', texts),
    'PGlite: a row with password_hash': async (...texts) =>
      (await pglite.query('INSERT INTO login VALUES ($1, 0, $2) RETURNING *', texts)).rows,
    'Drizzle: a row with passwordHash': (name, passwordHash) =>
      db.insert(loginTable).values({ name, passwordHash }).returning(),
    'Mongoose: toObject': (...texts) => author(...texts).toObject(),
    'Mongoose: toJSON': (...texts) => author(...texts).toJSON(),
    'Mongoose: toObject, populated': (...texts) =>
      new EssayModel({ title: 'On tea', author: author(...texts) }).toObject(),
    'Mongoose: a subdocument with loadClass': (label, combination) =>
      new GymModel({ lockers: [{ label, combination }] }),
    'Sequelize: get with plain': (...texts) => driver(...texts).get({ plain: true }),
    'Sequelize: dataValues': (...texts) => ({ ...driver(...texts).dataValues, extra: 1 }),
  };

  const errors: Sources['errors'] = {
    'PGlite: a bad integer': (secret) => pglite.query('SELECT $1::integer', [secret]),
    'Drizzle: a failed insert': (passwordHash) =>
      db.insert(loginTable).values({ attempts: 0.5, passwordHash }),
    'TypeORM: a duplicate': async (iban) => {
      for (const name of ['first', 'second']) await sqlite.manager.insert(Owner, { name, iban });
    },
    'TypeORM: no such entity': (iban) => sqlite.manager.findOneByOrFail(Owner, { iban }),
    'Mongoose: a failed validation': (secret) => author('Ada', secret.repeat(4)).validate(),
    'Mongoose: a failed cast': (secret) => AuthorModel.findById(secret),
    'axios: a 401': (secret) => http.get('/', { headers: { authorization: `Bearer ${secret}` } }),
    'axios: a dropped connection': (secret) =>
      http.post(
        `/drop?key=${secret}`,
        { card: secret },
        { auth: { username: 'a', password: secret } },
      ),
    'axios: a URL with its parts in the wrong order': (secret) =>
      http.get(`${secret}://${address}`),
    'fetch: a bad header': (secret) =>
      fetch(`http://${address}`, { headers: { authorization: `Bearer ${secret}\nx` } }),
    'fetch: credentials in the URL': (secret) => fetch(`http://app:${secret}@${address}`),
  };

  return {
    values,
    errors,
    close: () => Promise.all([sqlite.destroy(), pglite.close(), once(server.close(), 'close')]),
  };
}
