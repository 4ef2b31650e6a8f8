import { warn } from '../../core';
import type { HostOptions } from '../../core';

/** Deletes what a host's ledger holds of one state's calls, or warns that the ledger cannot. */
export async function forgetCalls(options: HostOptions, stateId: string): Promise<void> {
  const { ledger } = options;
  if (ledger?.forget) await ledger.forget(stateId);
  else if (ledger) {
    const message = `The ledger has no forget(stateId), so it keeps the decisions and results of a deleted conversation. Add that method, and delete the rows whose keys begin with "${stateId}:".`;
    warn(options, 'LEDGER_FAILED', message);
  }
}
