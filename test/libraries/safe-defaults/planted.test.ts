import { testPlantedSecrets } from './planted-checks';

// test/services/planted-secrets.test.ts has the cases that need Postgres or MongoDB.
testPlantedSecrets(async () => ({}));
