import type { MouseEvent, ReactNode } from 'react';
import type { ConversationList } from 'toolhost/react';
import { when } from '../api';
import { Icon } from '../icon';

interface Props {
  list: ConversationList;
  current: string;
  addressOf: (id: string) => string;
  onOpen: (id: string) => void;
}

/** Links to the customer's chats. One that has changed since they last saw it is marked. */
export function ChatList({ list, current, addressOf, onOpen }: Props): ReactNode {
  function follow(event: MouseEvent, id: string): void {
    // These ask the browser for another tab or window.
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    onOpen(id);
  }

  return (
    <nav className="chats" aria-label="Your chats">
      <button onClick={() => onOpen(crypto.randomUUID())}>
        <Icon name="plus" /> New chat
      </button>
      {list.isLoaded && list.chats.length === 0 && (
        <p className="muted">Your chats will be listed here.</p>
      )}
      <ul>
        {list.chats.map(({ id, title, updatedAt, hasNews }) => (
          <li key={id}>
            <a
              href={addressOf(id)}
              aria-current={id === current ? 'page' : undefined}
              onClick={(event) => follow(event, id)}
            >
              <span className="title">{title || 'A photo'}</span>
              <time className="muted" dateTime={updatedAt}>
                {when(updatedAt)}
              </time>
              {hasNews && <span className="pill busy">New</span>}
            </a>
          </li>
        ))}
      </ul>
      {list.hasMore && <button onClick={list.loadMore}>Older chats</button>}
    </nav>
  );
}
