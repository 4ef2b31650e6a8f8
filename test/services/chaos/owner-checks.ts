import type { Pool } from 'pg';
import { blocksIn } from '../../conversations/stores/desk';
import type { Fault } from './cluster';
import type { Start } from './lease-log';
import { LABEL, ordersIn, type Log, type OwnersClaude } from './owners';

/** A request that the scripted Claude answered. `name` is its process's, and `number` its bill's output tokens. */
export interface Bill {
  name: string;
  id: string;
  number: number;
  at: number;
  messages: any[];
}

/** What a process noted: a bill that `onUsage` was given, or a request that it aborted unread. */
export interface Note {
  reported?: number;
  aborted?: string;
}

const TABLES = ['conversations', 'records', 'entries', 'pending', 'ledger'];

/** What went wrong in the chats that were stopped, edited, watched and purged. */
export async function ownersViolations(
  { log, claude, pool }: { log: Log; claude: OwnersClaude; pool: Pool },
  {
    starts,
    bills,
    notes,
    faults,
  }: { starts: Start[]; bills: Bill[]; notes: Note[]; faults: Fault[] },
) {
  const rows = await Promise.all(
    TABLES.map((name) => pool.query(`SELECT t::text FROM toolhost_${name} t`)),
  );
  const everything = rows.flatMap((result) => result.rows.map(({ t }): string => t));
  const isOf = (id: string) => (start: Start) => start.order.startsWith(`${id}/`);
  // A process that was held up may send a request that it built long before.
  const isOutOfDate = ({ name, id, at }: Bill) =>
    notes.some(({ aborted }) => aborted === id) ||
    faults.some((fault) => fault.name === name && fault.from <= at && at <= fault.to + 1000);
  const hiddenFrom = (bill: Bill) => {
    const [id] = LABEL.exec(JSON.stringify(bill.messages))?.[0].split('/') ?? [];
    if (!id || isOutOfDate(bill)) return [];
    const seen = ordersIn(bill.messages);
    const denied = blocksIn(bill.messages).filter(({ content }) =>
      String(content).includes('did not run'),
    );
    return starts
      .filter((start) => isOf(id)(start) && start.at < bill.at)
      .filter(
        (start) =>
          !seen.includes(start.order) || denied.some((one) => one.tool_use_id === start.id),
      )
      .map((start) => ({ start, request: bill.id }));
  };
  return {
    startedAfterStop: log.stops.flatMap((stop) =>
      starts
        .filter(({ order, at }) => order.startsWith(`${stop.label}/`) && at > stop.at + 2000)
        // Regenerating the turn gives it new calls.
        .filter(({ order }) => claude.orderedAt.get(order)! < stop.goesOnAt)
        .map((start) => ({ stop, start })),
    ),
    hiddenWrites: bills.flatMap(hiddenFrom).slice(0, 5),
    leftAfterPurge: log.purged.flatMap((id) => {
      const traces = [`${id}/`, `(${id},`, ...starts.filter(isOf(id)).map((start) => start.id)];
      return everything.filter((row) => traces.some((trace) => row.includes(trace)));
    }),
    wronglyWatched: log.watched.filter(
      ({ given, stored, repeats }) => repeats.length > 0 || given.join() !== stored.join(),
    ),
  };
}

/** The bills that `onUsage` did not get exactly once, and what it got that was never billed. */
export function usageViolations(bills: Bill[], notes: Note[], faults: Fault[]) {
  const killed = faults.filter(({ to }) => to === Infinity).map(({ name }) => name);
  // A process that aborts a request before the reply's first event never learns its usage.
  const unread = new Set(notes.map(({ aborted }) => aborted));
  const reported = notes.flatMap((note) => note.reported ?? []);
  const billed = new Set(bills.map(({ number }) => number));
  return {
    unreportedUsage: bills
      .filter(
        ({ name, id, number }) =>
          !killed.includes(name) && !unread.has(id) && !reported.includes(number),
      )
      .map(({ id }) => id),
    wrongUsage: reported.filter(
      (number, at) => !billed.has(number) || reported.indexOf(number) !== at,
    ),
  };
}
