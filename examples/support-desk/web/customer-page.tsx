import { useLayoutEffect, useRef, useState, type ReactNode, type UIEvent } from 'react';
import type { Order } from '../server/shop/order';
import { dollars, useLoad } from './api';
import { Messages } from './messages';
import { useStoredChat } from './use-stored-chat';

// At six bytes a character at worst, it stays under the server's maxBodyBytes.
const MAX_CHARS = 2000;

interface Props {
  chatId: string;
  onNewChat: () => Promise<void>;
}

/** The chat, and beside it the customer's orders. */
export function CustomerPage({ chatId, onNewChat }: Props): ReactNode {
  const chat = useStoredChat(chatId);
  const { messages, status, error } = chat;
  const [orders, setOrders] = useState<Order[]>([]);
  const [draft, setDraft] = useState('');
  const [problem, setProblem] = useState<string>();
  const partCount = messages.flatMap(({ parts }) => parts).length;
  useLoad<Order[]>('orders', setOrders, status === 'ready' && partCount);

  // Follows the newest message, unless the reader has scrolled up.
  const log = useRef<HTMLDivElement>(null);
  const isAtEnd = useRef(true);
  const lastTop = useRef(0);
  function onScroll({ currentTarget: box }: UIEvent<HTMLElement>): void {
    // The event comes a frame late, when the log may have grown or shrunk under a reader who stayed put.
    if (box.scrollHeight - box.scrollTop - box.clientHeight < 40) isAtEnd.current = true;
    else if (box.scrollTop < lastTop.current) isAtEnd.current = false;
    lastTop.current = box.scrollTop;
  }
  function follow(): void {
    if (isAtEnd.current) log.current?.scrollTo(0, log.current.scrollHeight);
  }
  useLayoutEffect(follow);
  // A phone's keyboard makes the log shorter, which would hide its end.
  useLayoutEffect(() => {
    const observer = new ResizeObserver(follow);
    observer.observe(log.current!);
    return () => observer.disconnect();
  }, []);

  const isAnswering = status === 'submitted' || status === 'streaming';
  const canSend = chat.isLoaded && !isAnswering;
  function send(text: string): boolean {
    if (!canSend || text.trim() === '') return false;
    if (text.length > MAX_CHARS) {
      setProblem(`A message can have ${MAX_CHARS} characters, and this one has ${text.length}.`);
      return false;
    }
    isAtEnd.current = true;
    setProblem(undefined);
    void chat.sendMessage({ text });
    return true;
  }

  return (
    <main className="customer">
      <section className="chat card" aria-labelledby="chat-title">
        <header>
          <h2 id="chat-title">Chat with support</h2>
          <button onClick={() => onNewChat().catch((cause: Error) => setProblem(cause.message))}>
            New chat
          </button>
        </header>
        <div
          ref={log}
          className="log"
          role="log"
          aria-label="Messages"
          aria-busy={!canSend}
          tabIndex={0}
          onScroll={onScroll}
        >
          {chat.isLoaded && messages.length === 0 && (
            <div className="empty">
              <h3>How can we help?</h3>
              <p>
                Ask about an order, change its address, request a refund or export your history.
              </p>
            </div>
          )}
          <Messages messages={messages} onProblem={setProblem} />
          {isAnswering && <p className="typing">Answering…</p>}
        </div>
        {chat.isOffline && <p className="notice">Reconnecting…</p>}
        {error && (
          <p className="notice bad" role="alert">
            {error instanceof TypeError ? 'The desk cannot be reached.' : error.message}
            <button onClick={() => void chat.regenerate()}>Try again</button>
          </p>
        )}
        {problem && (
          <p className="notice bad" role="alert">
            {problem}
          </p>
        )}
        <div className="suggestions" role="group" aria-label="Things to try">
          {suggestionsFor(orders).map((text) => (
            <button key={text} aria-disabled={!canSend} onClick={() => send(text)}>
              {text}
            </button>
          ))}
        </div>
        <form
          onSubmit={(event) => {
            event.preventDefault();
            if (send(draft)) setDraft('');
          }}
        >
          <input
            aria-label="Message"
            placeholder="Write a message"
            autoComplete="off"
            autoFocus
            value={draft}
            onChange={(event) => setDraft(event.target.value)}
          />
          <button className="primary" aria-disabled={!canSend}>
            Send
          </button>
        </form>
      </section>
      <Orders orders={orders} />
    </main>
  );
}

function suggestionsFor(orders: Order[]): string[] {
  const delivered = orders.find(({ status }) => status === 'delivered');
  const packing = orders.find(({ status }) => status === 'packing');
  return [
    'Show my orders',
    ...(delivered ? [`Refund order ${delivered.id}, it arrived broken`] : []),
    'Export my orders',
    ...(packing ? [`Send order ${packing.id} to 5 Test Lane`] : []),
  ];
}

function Orders({ orders }: { orders: Order[] }): ReactNode {
  return (
    <aside className="orders" aria-labelledby="orders-title">
      <h2 id="orders-title">Your orders</h2>
      <ul>
        {orders.map((order) => (
          <li key={order.id} className="card">
            <p className="row">
              <strong>{order.item}</strong> {dollars(order.totalCents)}
            </p>
            <p className="muted">
              Order {order.id} · {order.address}
            </p>
            <p className="pills">
              <span className="pill status">{order.status}</span>
              {order.refundedCents > 0 && (
                <span className="pill good">{dollars(order.refundedCents)} refunded</span>
              )}
            </p>
          </li>
        ))}
      </ul>
    </aside>
  );
}
