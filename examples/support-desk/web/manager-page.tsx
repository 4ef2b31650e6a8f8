import { useRef, useState, type ReactNode } from 'react';
import type { WaitingRefund } from '../server/chat/approvals.controller';
import { ACCOUNTS, dollars, json, useLoad } from './api';

const POLL_MS = 1500;

type Outcome = { text: string; tone: 'good' | 'bad' | '' };

/** The refunds that wait for a decision, oldest first. */
export function ManagerPage(): ReactNode {
  const [refunds, setRefunds] = useState<WaitingRefund[]>();
  const [outcome, setOutcome] = useState<Outcome>();
  const title = useRef<HTMLHeadingElement>(null);
  const show = (waiting: WaitingRefund[]): number => (setRefunds(waiting), POLL_MS);
  const isOffline = useLoad('approvals', show, outcome);

  function onDecided(next: Outcome): void {
    setOutcome(next);
    // The button that had the focus is about to go.
    title.current?.focus();
  }

  return (
    <main className="manager">
      <header>
        <h2 ref={title} tabIndex={-1}>
          Refunds to review
        </h2>
        {refunds && <span className="pill">{refunds.length} waiting</span>}
      </header>
      {isOffline && <p className="notice">Reconnecting…</p>}
      <div role="status">
        {outcome && <p className={`notice ${outcome.tone}`}>{outcome.text}</p>}
      </div>
      {refunds?.length === 0 && (
        <div className="empty card">
          <h3>Nothing is waiting</h3>
          <p>When a customer asks for a refund, it appears here.</p>
        </div>
      )}
      <ul>
        {refunds?.map((refund) => (
          <Refund
            key={`${refund.conversationId} ${refund.id}`}
            refund={refund}
            onDecided={onDecided}
          />
        ))}
      </ul>
    </main>
  );
}

function Refund(props: { refund: WaitingRefund; onDecided(outcome: Outcome): void }): ReactNode {
  const { conversationId, principal = '', id, input, order } = props.refund;
  const [reason, setReason] = useState('');
  const [isSending, setSending] = useState(false);
  const what = `${dollars(Number(input.cents))} of order ${Number(input.id)}`;

  async function decide(approved: boolean): Promise<void> {
    if (isSending) return;
    setSending(true);
    const body = { conversationId, principal, id, approved, reason };
    const outcome = await json<{ paid: boolean }>('approvals', body).then(
      ({ paid }): Outcome => {
        if (paid) return { text: `Refunded ${what}.`, tone: 'good' };
        return approved
          ? {
              text: `Approved, but this paid nothing: ${what} was already paid or cannot be.`,
              tone: 'bad',
            }
          : { text: `Declined the refund of ${what}.`, tone: '' };
      },
      (error: Error): Outcome => ({ text: error.message, tone: 'bad' }),
    );
    setSending(false);
    props.onDecided(outcome);
  }

  return (
    <li className="refund card">
      <h3>Refund {what}</h3>
      <dl>
        <dt>Customer</dt>
        <dd>{ACCOUNTS.get(principal) ?? principal}</dd>
        <dt>Order</dt>
        <dd>
          {order
            ? `${order.item}, ${dollars(order.totalCents)}, ${order.status}`
            : 'This customer has no such order.'}
          {order?.refundedCents ? `, ${dollars(order.refundedCents)} already refunded` : ''}
        </dd>
        <dt>Reason</dt>
        <dd>{String(input.reason)}</dd>
      </dl>
      <div className="decision">
        <input
          aria-label="Your reason, if you decline. The customer is told it."
          placeholder="Your reason, if you decline"
          maxLength={300}
          value={reason}
          onChange={(event) => setReason(event.target.value)}
        />
        <button aria-disabled={isSending} onClick={() => void decide(false)}>
          Decline
        </button>
        <button className="primary" aria-disabled={isSending} onClick={() => void decide(true)}>
          Approve
        </button>
      </div>
    </li>
  );
}
