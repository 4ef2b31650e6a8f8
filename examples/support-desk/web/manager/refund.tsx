import { useRef, useState, type ReactNode } from 'react';
import type { Outcome, WaitingRefund } from '../../server/chat/approvals.controller';
import { ACCOUNTS, dollars, json, Refusal, when } from '../api';

const ENDINGS: Record<Outcome | 'gone', [text: string, tone: string]> = {
  paid: ['Refunded.', 'good'],
  declined: ['Declined.', ''],
  failed: ['Approved, but the shop did not confirm a payment.', 'bad'],
  gone: ['This request no longer waits for a decision.', ''],
};

interface Props {
  refund: WaitingRefund;
  isWaiting: boolean;
  /** The other refunds that wait. */
  others: WaitingRefund[];
  onDecided: () => void;
}

/** One request, with the buttons that decide it and then with its outcome. */
export function Refund({ refund, isWaiting, others, onDecided }: Props): ReactNode {
  const { conversationId, principal = '', id, input, order, requestedAt } = refund;
  const [reason, setReason] = useState('');
  const [state, setState] = useState<keyof typeof ENDINGS | 'sending'>();
  const [problem, setProblem] = useState<string>();
  const status = useRef<HTMLDivElement>(null);
  const ending = state === 'sending' ? undefined : (state ?? (isWaiting ? undefined : 'gone'));
  const [text, tone] = ending ? ENDINGS[ending] : [];

  // Once the card is decided its warning stays, since it would otherwise change height.
  const [warning, setWarning] = useState<string>();
  const latest = warningFor(refund, others);
  if (!state && isWaiting && latest !== warning) setWarning(latest);

  async function decide(approved: boolean): Promise<void> {
    if (state) return;
    setState('sending');
    setProblem(undefined);
    try {
      const body = { conversationId, principal, id, approved, reason };
      setState((await json<{ outcome: Outcome }>('approvals', body)).outcome);
      // The button that had the focus is about to go.
      status.current?.focus({ preventScroll: true });
    } catch (error) {
      const isGone = error instanceof Refusal && error.status === 409;
      setState(isGone ? 'gone' : undefined);
      if (!isGone) setProblem((error as Error).message);
    }
    onDecided();
  }

  return (
    <li className="refund card">
      <header>
        <h3>
          Refund {dollars(Number(input.cents))} of order {Number(input.id)}
        </h3>
        {requestedAt !== undefined && <span className="muted">{when(requestedAt)}</span>}
      </header>
      <dl>
        <dt>Customer</dt>
        <dd>{ACCOUNTS.get(principal) ?? principal}</dd>
        <dt>Order</dt>
        <dd>
          {order
            ? `${order.item}, ${dollars(order.totalCents)}, ${order.status}`
            : 'This customer has no such order.'}
        </dd>
        <dt>Reason</dt>
        <dd>{String(input.reason)}</dd>
      </dl>
      {warning && <p className="notice wait">{warning}</p>}
      <div className="verdict">
        <div className="decision" inert={ending !== undefined}>
          <input
            aria-label="Your reason, if you decline. The customer is told it."
            placeholder="Your reason, if you decline"
            value={reason}
            onChange={(event) => setReason(event.target.value)}
          />
          <button aria-disabled={state === 'sending'} onClick={() => void decide(false)}>
            Decline
          </button>
          <button
            className="primary"
            aria-disabled={state === 'sending'}
            onClick={() => void decide(true)}
          >
            Approve
          </button>
        </div>
        <div ref={status} role="status" tabIndex={-1}>
          {ending && <p className={`notice ${tone}`}>{text}</p>}
        </div>
      </div>
      {problem && (
        <p className="notice bad" role="alert">
          {problem}
        </p>
      )}
    </li>
  );
}

// The same request in other words is another call, so only a person can tell that it is a repeat.
function warningFor(refund: WaitingRefund, others: WaitingRefund[]): string | undefined {
  const { principal, input, order } = refund;
  const amounts = others
    .filter((other) => other.principal === principal && other.input.id === input.id)
    .map((other) => dollars(Number(other.input.cents)));
  const facts = [
    amounts.length > 0 && `Also waiting for this order: ${amounts.join(', ')}.`,
    order?.refundedCents && `Already refunded: ${dollars(order.refundedCents)}.`,
  ].filter(Boolean);
  return facts.length > 0 ? `This may be a repeat. ${facts.join(' ')}` : undefined;
}
