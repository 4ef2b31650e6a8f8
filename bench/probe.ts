import { execFileSync } from 'node:child_process';
import path from 'node:path';

/** Runs a script of `probes/` in a new process, and gives the JSON that it prints. */
export function probe<T>(name: string, args: (string | number)[], nodeFlags: string[] = []): T {
  const script = path.join(__dirname, 'probes', `${name}.js`);
  const command = [...nodeFlags, script, ...args.map(String)];
  return JSON.parse(execFileSync(process.execPath, command, { encoding: 'utf8' })) as T;
}

/** The other end of {@link probe}. A failure ends the process with an error. */
export function serveProbe(work: (...args: string[]) => Promise<unknown>): void {
  void work(...process.argv.slice(2)).then((answer) => console.log(JSON.stringify(answer)));
}
