import type { CallHolder } from '../core';

type ProcessIdentity = Pick<CallHolder, 'process' | 'machine' | 'pid'>;

let own: ProcessIdentity | undefined;

/** Names this process, so that another can find out whether it has exited. */
export function thisProcess(): ProcessIdentity {
  return (own ??= { process: crypto.randomUUID(), machine: machineId(), pid: process.pid });
}

/** Whether a process is known to have exited. That can be known only on its own machine. */
export function hasExited({ machine, pid }: ProcessIdentity): boolean {
  if (machine === undefined || machine !== thisProcess().machine) return false;
  try {
    // Signal 0 is not delivered. It only asks whether the process exists.
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}

/** The same for all processes that can see each other's ids. Undefined if that cannot be told. */
function machineId(): string | undefined {
  if (process.platform !== 'linux') return process.getBuiltinModule('node:os').hostname();
  // Containers may share a host name, and each numbers its processes from 1.
  const { readFileSync, readlinkSync } = process.getBuiltinModule('node:fs');
  try {
    const boot = readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
    return `${boot} ${readlinkSync('/proc/self/ns/pid')}`;
  } catch {
    return undefined;
  }
}
