import { useEffect, useState, type ReactNode } from 'react';
import type { WaitingRefund } from '../../server/chat/approvals.controller';
import { useLoad } from '../api';
import { Refund } from './refund';

const REFRESH_MS = 1500;

const keyOf = ({ conversationId, id }: WaitingRefund): string => `${conversationId} ${id}`;

/**
 * The refunds that wait for a decision, oldest first. A card stays in its place once it is decided,
 * here or elsewhere, so that no other card's Approve moves under the pointer.
 */
export function ManagerPage(): ReactNode {
  const [decisions, setDecisions] = useState(0);
  const { value: waiting, hasFailed } = useLoad<WaitingRefund[]>('approvals', {
    key: decisions,
    everyMs: REFRESH_MS,
  });
  const [cards, setCards] = useState(new Map<string, WaitingRefund>());
  const current = new Map(waiting?.map((refund) => [keyOf(refund), refund]));
  // A key that a map already has keeps its place.
  const shown = new Map([...cards, ...current]);
  useEffect(() => setCards((old) => new Map([...old, ...current])), [waiting]);

  return (
    <main className="manager">
      <header>
        <h2>Refunds to review</h2>
        {hasFailed && <span className="pill wait">Reconnecting…</span>}
        {waiting && !hasFailed && <span className="pill">{waiting.length} waiting</span>}
        <button disabled={shown.size === current.size} onClick={() => setCards(current)}>
          Clear decided
        </button>
      </header>
      {waiting && shown.size === 0 && (
        <div className="empty card">
          <h3>Nothing is waiting</h3>
          <p>When a customer asks for a refund, it appears here.</p>
        </div>
      )}
      <ul>
        {[...shown].map(([key, refund]) => (
          <Refund
            key={key}
            refund={refund}
            isWaiting={current.has(key)}
            others={waiting?.filter((other) => keyOf(other) !== key) ?? []}
            onDecided={() => setDecisions((count) => count + 1)}
          />
        ))}
      </ul>
    </main>
  );
}
