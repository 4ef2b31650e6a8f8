import { GUIDES, needsPostgres } from '../support/markdown';
import { useReader } from '../support/reader';
import { freePort } from './support/children';
import { usePostgres } from './support/postgres';

const postgres = usePostgres();
const reader = useReader();

test.each(GUIDES.filter(needsPostgres))(
  '%s, followed word for word on Postgres, prints what it says',
  async (page) => {
    const { url } = await postgres.database();
    const [first, second] = await Promise.all([freePort(), freePort()]);
    await reader.follow(page, {
      env: { DATABASE_URL: url, no_proxy: '127.0.0.1' },
      adapt: (commands) =>
        commands.replace(/\b300[12]\b/g, (port) => `${port === '3001' ? first : second}`),
    });
  },
  300_000,
);
