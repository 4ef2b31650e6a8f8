import { fork } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';

/** What held-desk.ts can hold: each answer after its first words, and each export at 60%. */
export type Held = 'answers' | 'exports';

/** A desk in a process of its own. */
export interface Desk {
  url: string;
  /** Stops it, by default as Ctrl+C does, and gives its exit code. */
  stop(signal?: NodeJS.Signals): Promise<number>;
  /** Holds these, and lets the rest go on. Only for the program `held-desk.js`. */
  hold(...held: Held[]): Promise<unknown>;
}

/** Starts the desk. It rejects with what the desk printed, if that ends first. */
export function startDesk(
  args: string[],
  extraEnv: Record<string, string> = {},
  program = '../server/main.js',
): Promise<Desk> {
  const own = Object.entries(process.env).filter(([name]) => !name.startsWith('ANTHROPIC_'));
  const env = { ...Object.fromEntries(own), ...extraEnv };
  const child = fork(path.join(__dirname, program), args, { env, execArgv: [], silent: true });
  const ended = once(child, 'close').then(([code]) => code as number);
  const stop: Desk['stop'] = (signal = 'SIGINT') => (child.kill(signal), ended);
  const hold: Desk['hold'] = (...held) => (child.send(held), once(child, 'message'));
  let output = '';
  return new Promise((resolve, reject) => {
    child.stderr!.on('data', (text) => (output += text));
    child.stdout!.on('data', (text) => {
      const url = /http:\/\/127\.0\.0\.1:\d+(?=\/)/.exec((output += text))?.[0];
      if (url) resolve({ url, stop, hold });
    });
    void ended.then(() => reject(new Error(output)));
  });
}
