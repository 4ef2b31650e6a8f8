import { ToolError, ToolHost, type ClaudeClient } from 'toolhost';
import type { DataSource } from 'typeorm';
import { Conversation } from './desk/conversation';
import { ConversationStore } from './desk/conversation-store';
import { DatabaseLedger, LedgerEntry } from './desk/database-ledger';
import type { Session } from './desk/session';
import { SupportDesk } from './desk/support-desk';
import { AccountTools } from './desk/tools/account-tools';
import { OrderTools } from './desk/tools/order-tools';
import { RefundTools } from './desk/tools/refund-tools';
import { AccountService } from './shop/account-service';
import { Customer } from './shop/entities/customer';
import { Order } from './shop/entities/order';
import { Refund } from './shop/entities/refund';
import { OrderService } from './shop/order-service';
import type { Carrier, Payments } from './shop/providers';
import { RefundService } from './shop/refund-service';
import { ShopError } from './shop/shop-error';

/** All that the app needs from outside. */
export interface Dependencies {
  database: DataSource;
  client: ClaudeClient;
  payments: Payments;
  carrier: Carrier;
  logError: (error: unknown, toolName: string) => void;
}

/** The app's parts. */
export interface App {
  desk: SupportDesk;
  host: ToolHost<Session>;
  refunds: RefundService;
}

/** Wires the services to their tools, and the tools to the desk. */
export function createApp({ database, client, payments, carrier, logError }: Dependencies): App {
  const accounts = new AccountService(database.getRepository(Customer));
  const orders = new OrderService(database.getRepository(Order), carrier);
  const refunds = new RefundService(database.getRepository(Refund), orders, payments);

  const tools = [new AccountTools(accounts), new OrderTools(orders), new RefundTools(refunds)];
  const host = new ToolHost<Session>(tools, {
    ledger: new DatabaseLedger(database.getRepository(LedgerEntry)),
    principal: ({ customerId }) => customerId,
    // Claude reads what is written for customers. Any other error may hold a secret.
    maskErrors: true,
    onError: (error, { toolName }) =>
      error instanceof ShopError ? new ToolError(error.message) : logError(error, toolName),
  });

  const store = new ConversationStore(database.getRepository(Conversation));
  const desk = new SupportDesk(client, host, store, (customerId) => ({ customerId, refunds }));
  return { desk, host, refunds };
}
