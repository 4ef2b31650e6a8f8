import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { Child, findProgram, freePort } from './children';

const HOW_TO_INSTALL =
  'Install MongoDB, and put its bin folder on PATH. With micromamba, `. .ci/install-services` does both.';

/** A MongoDB server on loopback, for the length of a test file. */
export function useMongo() {
  let folder: string | undefined;
  let port: number;
  let server: Child | undefined;

  beforeAll(async () => {
    const mongod = findProgram('mongod', HOW_TO_INSTALL);
    folder = mkdtempSync(path.join(tmpdir(), 'toolhost-mongo-'));
    port = await freePort();
    const address = ['--bind_ip', '127.0.0.1', '--port', `${port}`, '--nounixsocket'];
    server = new Child(mongod, ['--dbpath', folder, ...address]);
    await server.until(() => server!.output.includes('Waiting for connections'));
  });

  afterAll(async () => {
    await server?.stop();
    if (folder) rmSync(folder, { recursive: true, force: true });
  });

  return { url: () => `mongodb://127.0.0.1:${port}/test` };
}
