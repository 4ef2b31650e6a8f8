import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { PGlite } from '@electric-sql/pglite';

const SCHEMA = `
  create table if not exists customers (id text primary key);
  create table if not exists orders (
    id integer primary key,
    customer_id text not null references customers,
    item text not null,
    status text not null,
    address text not null,
    placed_on date not null,
    total_cents integer not null,
    refunded_cents integer not null default 0 check (refunded_cents between 0 and total_cents),
    fraud_score integer not null
  );
  create table if not exists exports (
    id uuid primary key default gen_random_uuid(),
    customer_id text not null references customers,
    csv text not null
  );`;

const DEMO_DATA = `
  insert into customers (id) values ('customer-1'), ('customer-2') on conflict do nothing;
  insert into orders values
    (1001, 'customer-1', 'Desk lamp', 'delivered', '1 Example Street', current_date - 21, 8000, 0, 12),
    (1002, 'customer-1', 'Wool blanket', 'shipped', '1 Example Street', current_date - 4, 12900, 0, 7),
    (1003, 'customer-1', 'Ceramic teapot', 'packing', '1 Example Street', current_date - 1, 4550, 0, 9),
    (2001, 'customer-2', 'Oak stool', 'delivered', '2 Sample Road', current_date - 40, 9500, 0, 61),
    (2002, 'customer-2', 'Linen apron', 'packing', '2 Sample Road', current_date - 2, 3200, 0, 58)
  on conflict do nothing;`;

/** Opens the database in a folder, and first creates it with the demo's data if it is not there. */
export async function openDatabase(folder: string): Promise<PGlite> {
  mkdirSync(folder, { recursive: true });
  claim(folder);
  const db = await PGlite.create(path.join(folder, 'postgres'));
  await db.exec(SCHEMA + DEMO_DATA);
  return db;
}

// PGlite serves one process, and a second one in the same folder would damage it.
function claim(folder: string): void {
  const file = path.join(folder, 'desk.pid');
  if (existsSync(file) && isRunning(Number(readFileSync(file, 'utf8'))))
    throw new Error(
      `Another support desk is using ${folder}. Stop it, or choose another with --data.`,
    );
  rmSync(file, { force: true });
  writeFileSync(file, String(process.pid), { flag: 'wx' });
  process.on('exit', () => rmSync(file, { force: true }));
}

function isRunning(pid: number): boolean {
  try {
    return pid > 0 && pid !== process.pid && process.kill(pid, 0);
  } catch {
    return false;
  }
}
