import { postgresStore } from 'toolhost/postgres';
import { storeContract } from 'toolhost/testing';
import { usePostgres } from './support/postgres';

const postgres = usePostgres();

async function emptyStore() {
  const store = postgresStore((await postgres.database()).pool);
  await store.setup();
  return store;
}

for (const { name, run } of storeContract(emptyStore)) test(name, run);
