import type { ToolContext } from 'toolhost';
import type { RefundService } from '../shop/refund-service';

/** Whom a conversation is for. It comes from the sign-in, never from Claude. */
export interface Session {
  customerId: number;
  /** For `needsApproval`, which cannot reach the services of its tool's instance. */
  refunds: Pick<RefundService, 'check'>;
}

/** What each of the desk's tools gets beside its input. */
export type DeskContext = ToolContext<Session>;
