import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { accessSync, constants, realpathSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import path from 'node:path';
import { sleep } from '../../support/conversation';
import { cleanEnv, ROOT } from '../../support/processes';

const PROGRAMS = path.join(__dirname, '../programs');
const PATIENCE_MS = 300_000;

/** The real path of a program on PATH. */
export function findProgram(name: string, howToInstall: string) {
  for (const folder of (process.env.PATH ?? '').split(path.delimiter)) {
    try {
      accessSync(path.join(folder, name), constants.X_OK);
      return realpathSync(path.join(folder, name));
    } catch {
      continue;
    }
  }
  throw new Error(`These tests need "${name}" on PATH. ${howToInstall}`);
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** Asks until the answer is truthy. */
export async function until<T>(ask: () => T | Promise<T>) {
  for (const giveUp = Date.now() + PATIENCE_MS; Date.now() < giveUp; await sleep(50)) {
    const answer = await ask();
    if (answer) return answer;
  }
  throw new Error(`This never held: ${ask}`);
}

/** A process that a test starts, and must stop. */
export class Child {
  output = '';
  readonly process: ChildProcess;
  private readonly exit: Promise<unknown>;

  constructor(command: string, args: string[], options: SpawnOptions = {}) {
    this.process = spawn(command, args, { cwd: ROOT, env: cleanEnv(), ...options });
    this.exit = once(this.process, 'exit');
    for (const stream of [this.process.stdout, this.process.stderr])
      stream?.on('data', (chunk) => (this.output += chunk));
  }

  /** One of the programs beside the tests. They load the built package. */
  static program(name: string, settings: object) {
    const file = path.join(PROGRAMS, `${name}.ts`);
    return new Child(process.execPath, ['--require', 'tsx/cjs', file, JSON.stringify(settings)], {
      env: cleanEnv({ TSX_TSCONFIG_PATH: path.join(PROGRAMS, 'tsconfig.json') }),
      stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
    });
  }

  /** Waits for a condition, but not beyond the process's end. */
  until<T>(ask: () => T | Promise<T>) {
    return until(() => {
      if (this.process.exitCode !== null) throw new Error(`The process ended:\n${this.output}`);
      return ask();
    });
  }

  /** The next message that a program sends. */
  message(): Promise<any> {
    return Promise.race([
      once(this.process, 'message').then(([message]) => message),
      this.exit.then(() => Promise.reject(new Error(`The process ended:\n${this.output}`))),
    ]);
  }

  async stop(signal: NodeJS.Signals = 'SIGKILL') {
    this.process.kill(signal);
    await this.exit;
  }
}
