import { useState } from 'react';
import type { ReactNode } from 'react';
import type { ListedChat } from '../../protocol';
import { usePages } from '../api';
import { Empty, LinkList, Problem } from '../parts';
import { linkTo } from '../route';
import { Transcript } from './transcript';

const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

/** Every owner's conversations, beside the one that is open. */
export function Chats({ id }: { id: string | undefined }): ReactNode {
  const [reading, setReading] = useState(0);
  const refresh = (
    <button type="button" onClick={() => setReading(reading + 1)}>
      Refresh
    </button>
  );
  return (
    <div className={`split ${id === undefined ? '' : 'is-open'}`}>
      <aside aria-label="Conversations">
        <div className="list-head item">
          <input
            aria-label="Open a conversation by its id"
            placeholder="Open by id"
            autoComplete="off"
            spellCheck={false}
            onKeyDown={({ key, currentTarget: { value } }) => {
              if (key === 'Enter' && value) location.hash = linkTo('conversations', value);
            }}
          />
          {refresh}
        </div>
        <ChatList key={reading} id={id} />
      </aside>
      {id === undefined ? (
        <main>
          <Empty title="Open a conversation">Looking at one changes nothing in it.</Empty>
        </main>
      ) : (
        <Transcript key={`${reading} ${id}`} id={id} />
      )}
    </div>
  );
}

function ChatList({ id }: { id: string | undefined }): ReactNode {
  const { pages, error, more } = usePages('chats', {}, ({ chats, hasMore }) =>
    hasMore ? { after: chats.at(-1) } : undefined,
  );
  const chats = pages.flatMap((page) => page.chats);
  return (
    <>
      <LinkList
        label="Conversations"
        items={chats.map((chat) => ({
          href: linkTo('conversations', chat.id),
          isCurrent: chat.id === id,
          content: <Row chat={chat} />,
        }))}
      />
      <div className="list-note">
        <Problem text={error} />
        {pages.length > 0 && chats.length === 0 && 'The store has no conversations yet.'}
        {more && (
          <button type="button" onClick={more}>
            Show older conversations
          </button>
        )}
      </div>
    </>
  );
}

function Row({ chat }: { chat: ListedChat }): ReactNode {
  return (
    <>
      <span className="title">{chat.title || chat.id}</span>
      <span className="detail">
        {[TIME.format(chat.updatedAt), chat.principal].filter(Boolean).join(' · ')}
      </span>
    </>
  );
}
