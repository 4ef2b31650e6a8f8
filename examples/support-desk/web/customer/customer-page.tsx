import { useEffect, useState, type ReactNode } from 'react';
import { useConversationList } from 'toolhost/react';
import type { Order } from '../../server/shop/order';
import { account, headers, useLoad } from '../api';
import { Chat } from './chat';
import { ChatList } from './chat-list';
import { Orders } from './orders';

const PANES = { chats: 'All chats', chat: 'This chat', orders: 'Orders' };
type Pane = keyof typeof PANES;

/** The customer's chats, the open one, and their orders. A phone shows one of the three at a time. */
export function CustomerPage(): ReactNode {
  const [id, setId] = useState(chatInAddress);
  const [pane, setPane] = useState<Pane>('chat');
  const list = useConversationList({ current: id, headers });
  // Only a chat changes an order, and whichever chat changed last is the first in the list.
  const orders = useLoad<Order[]>('orders', { key: list.chats[0]?.updatedAt }).value ?? [];

  useEffect(() => {
    const follow = (): void => setId(chatInAddress());
    addEventListener('popstate', follow);
    return () => removeEventListener('popstate', follow);
  }, []);

  function open(next: string): void {
    if (next !== id) history.pushState(null, '', addressOf(next));
    setId(next);
    setPane('chat');
  }

  return (
    <main className="customer" data-pane={pane}>
      <div className="tabs" role="group" aria-label="Show">
        {Object.entries(PANES).map(([name, label]) => (
          <button key={name} aria-pressed={name === pane} onClick={() => setPane(name as Pane)}>
            {label}
            {name === 'chats' && list.chats.some(({ hasNews }) => hasNews) && (
              <span className="pill busy">New</span>
            )}
          </button>
        ))}
      </div>
      <ChatList list={list} current={id} addressOf={addressOf} onOpen={open} />
      <Chat key={id} id={id} orders={orders} />
      <Orders orders={orders} />
    </main>
  );
}

function addressOf(chat: string): string {
  return `/?${new URLSearchParams({ as: account, chat }).toString()}`;
}

/** The id is in the address, so that each tab has its own chat and keeps it through a reload. */
function chatInAddress(): string {
  const id = new URLSearchParams(location.search).get('chat') || crypto.randomUUID();
  history.replaceState(null, '', addressOf(id));
  return id;
}
