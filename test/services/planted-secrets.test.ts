import { testPlantedSecrets } from '../libraries/safe-defaults/planted-checks';
import { useMongo } from './support/mongo';
import { usePostgres } from './support/postgres';

const postgres = usePostgres();
const mongo = useMongo();

testPlantedSecrets(async () => ({
  servers: { postgres: (await postgres.database()).url, mongo: mongo.url() },
}));
