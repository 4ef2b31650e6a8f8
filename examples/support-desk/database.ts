import { DataSource } from 'typeorm';
import { Conversation } from './desk/conversation';
import { LedgerEntry } from './desk/database-ledger';
import { Customer } from './shop/entities/customer';
import { Order } from './shop/entities/order';
import { OrderItem } from './shop/entities/order-item';
import { Refund } from './shop/entities/refund';

/** Opens SQLite in memory: empty, or from the bytes of a database file. */
export function openDatabase(file?: Uint8Array): Promise<DataSource> {
  return new DataSource({
    type: 'sqljs',
    database: file,
    entities: [Customer, Order, OrderItem, Refund, Conversation, LedgerEntry],
    synchronize: !file,
  }).initialize();
}

/** Closes the database, and opens a new one from its bytes, as a restart would. */
export async function reopenDatabase(database: DataSource): Promise<DataSource> {
  const file = database.sqljsManager.exportDatabase();
  await database.destroy();
  return openDatabase(file);
}
