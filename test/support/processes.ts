import { execFile } from 'node:child_process';
import path from 'node:path';

export const ROOT = path.resolve(__dirname, '../..');

/** The environment for a child process, with no credential that it could use. */
export function cleanEnv(extra: Record<string, string> = {}) {
  const entries = Object.entries(process.env).filter(([name]) => !name.startsWith('ANTHROPIC_'));
  return { ...Object.fromEntries(entries), ...extra };
}

interface RunOptions {
  cwd?: string;
  env?: Record<string, string>;
  input?: string;
}

/** Runs a program to its end, whatever its exit code. */
export function exec(command: string, args: string[], { cwd = ROOT, env, input }: RunOptions = {}) {
  return new Promise<{ code: number | string; stdout: string; stderr: string }>((resolve) => {
    const options = { cwd, env: cleanEnv(env), maxBuffer: 2 ** 26 };
    const child = execFile(command, args, options, (error, stdout, stderr) =>
      resolve({ code: error ? (error.signal ?? error.code ?? 1) : 0, stdout, stderr }),
    );
    child.stdin?.on('error', () => undefined).end(input);
  });
}

/** Runs a program, and gives what it printed. Throws unless it exits with 0. */
export async function succeed(command: string, args: string[], options?: RunOptions) {
  const { code, stdout, stderr } = await exec(command, args, options);
  if (code !== 0)
    throw new Error(`${command} ${args.join(' ')} ended with ${code}:\n${stdout}${stderr}`);
  return stdout;
}

/** Runs a compiled example, as `npm run example` does. */
export function runExample(name: string, args: string[] = [], options?: RunOptions) {
  return exec(process.execPath, ['scripts/example.js', name, ...args], options);
}
