import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { chownSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { Client, Pool } from 'pg';
import { cleanEnv } from '../../support/processes';
import { Child, findProgram, freePort } from './children';

const HOW_TO_INSTALL =
  'Install Postgres (apt-get install postgresql, or brew install postgresql), and put its bin folder on PATH. On Debian, `. .ci/install-services` does both.';

/** Postgres refuses to run as root. */
function unprivileged() {
  if (process.getuid?.() !== 0) return undefined;
  const id = (flag: string) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }));
  return { uid: id('-u'), gid: id('-g') };
}

/** A Postgres server on loopback, for the length of a test file. */
export function usePostgres() {
  const password = randomUUID();
  const user = unprivileged();
  const pools: Pool[] = [];
  let folder: string | undefined;
  let port: number;
  let server: Child | undefined;
  let bouncer: Child | undefined;
  let databases = 0;

  const urlOf = (database: string) => `postgres://test:${password}@127.0.0.1:${port}/${database}`;
  const asOwner = () => ({ ...user, cwd: folder, env: cleanEnv({ LC_ALL: 'C' }) });

  async function administer(statement: string) {
    const client = new Client(urlOf('postgres'));
    await client.connect();
    await client.query(statement).finally(() => client.end());
  }

  async function start() {
    const args = ['-D', 'data', '-h', '127.0.0.1', '-p', `${port}`, '-k', ''];
    server = new Child(findProgram('postgres', HOW_TO_INSTALL), args, asOwner());
    await server.until(() => server!.output.includes('ready to accept connections'));
  }

  const stop = async (signal: NodeJS.Signals = 'SIGINT') => server?.stop(signal);

  beforeAll(async () => {
    const initdb = findProgram('initdb', HOW_TO_INSTALL);
    folder = mkdtempSync(path.join(tmpdir(), 'toolhost-postgres-'));
    writeFileSync(path.join(folder, 'password'), password);
    if (user)
      for (const name of ['.', 'password']) chownSync(path.join(folder, name), user.uid, user.gid);
    const access = ['--username=test', '--pwfile=password', '--auth=scram-sha-256'];
    execFileSync(initdb, ['-D', 'data', '--encoding=UTF8', '--no-sync', ...access], asOwner());
    port = await freePort();
    await start();
  });

  afterEach(() => Promise.all(pools.splice(0).map((pool) => pool.end())));

  afterAll(async () => {
    await bouncer?.stop();
    await stop();
    if (folder) rmSync(folder, { recursive: true, force: true });
  });

  return {
    start,
    stop,
    /** Starts PgBouncer in transaction mode. Gives a way to reach a database's URL through it. */
    async startBouncer() {
      const listenPort = await freePort();
      writeFileSync(path.join(folder!, 'users.txt'), `"test" "${password}"\n`);
      const settings = [
        '[databases]',
        `* = host=127.0.0.1 port=${port}`,
        '[pgbouncer]',
        'listen_addr = 127.0.0.1',
        `listen_port = ${listenPort}`,
        'unix_socket_dir =',
        'auth_type = scram-sha-256',
        'auth_file = users.txt',
        'pool_mode = transaction',
        'default_pool_size = 3',
        // So that a client's next statement goes to another connection.
        'server_round_robin = 1',
      ];
      writeFileSync(path.join(folder!, 'pgbouncer.ini'), `${settings.join('\n')}\n`);
      const program = findProgram('pgbouncer', 'On Debian, `. .ci/install-services` installs it.');
      bouncer = new Child(program, ['pgbouncer.ini'], asOwner());
      await bouncer.until(() => bouncer!.output.includes('process up'));
      return (url: string) => url.replace(`:${port}/`, `:${listenPort}/`);
    },
    /** An empty database, with a pool that lasts for one test. */
    async database() {
      const name = `test_${++databases}`;
      await administer(`CREATE DATABASE ${name}`);
      const url = urlOf(name);
      // An idle connection reports it when a test stops the server.
      const pool = new Pool({ connectionString: url, max: 16 }).on('error', () => undefined);
      pools.push(pool);
      return { url, pool };
    },
  };
}
