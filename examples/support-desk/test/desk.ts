import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';

/** A desk in a process of its own. */
export interface Desk {
  url: string;
  /** Stops it as Ctrl+C does, and gives its exit code. */
  stop(): Promise<number>;
}

/** Starts the desk. It rejects with what the desk printed, if that ends first. */
export function startDesk(args: string[], extraEnv: Record<string, string> = {}): Promise<Desk> {
  const own = Object.entries(process.env).filter(([name]) => !name.startsWith('ANTHROPIC_'));
  const env = { ...Object.fromEntries(own), ...extraEnv };
  const child = spawn(process.execPath, [path.join(__dirname, '../server/main.js'), ...args], {
    env,
  });
  const ended = once(child, 'close').then(([code]) => code as number);
  const stop = (): Promise<number> => (child.kill('SIGINT'), ended);
  let output = '';
  return new Promise((resolve, reject) => {
    child.stderr.on('data', (text) => (output += text));
    child.stdout.on('data', (text) => {
      const url = /http:\/\/127\.0\.0\.1:\d+(?=\/)/.exec((output += text))?.[0];
      if (url) resolve({ url, stop });
    });
    void ended.then(() => reject(new Error(output)));
  });
}
