import { useState, type ReactNode } from 'react';
import { createRoot } from 'react-dom/client';
import type { Session } from '../server/chat/session.controller';
import { account, ACCOUNTS, json, useLoad } from './api';
import { CustomerPage } from './customer-page';
import { ManagerPage } from './manager-page';
import './styles/page.css';
import './styles/chat.css';
import './styles/manager.css';

function App(): ReactNode {
  const [session, setSession] = useState<Session>();
  const isOffline = useLoad<Session>('session', setSession);
  const newChat = async (): Promise<void> => setSession(await json('session/new-chat', {}));

  return (
    <>
      <header className="top">
        <h1>Support desk</h1>
        <nav aria-label="Demo accounts">
          {[...ACCOUNTS].map(([id, name]) => (
            <a key={id} href={`/?as=${id}`} aria-current={id === account ? 'page' : undefined}>
              {name}
            </a>
          ))}
        </nav>
      </header>
      {session?.live === false && (
        <p className="banner">
          <strong>This is not Claude.</strong> A scripted stand-in writes the replies. The tools and
          the database are real.
        </p>
      )}
      {isOffline && <p className="notice">Reconnecting…</p>}
      {account === 'manager' && <ManagerPage />}
      {session?.chatId && (
        <CustomerPage key={session.chatId} chatId={session.chatId} onNewChat={newChat} />
      )}
    </>
  );
}

createRoot(document.getElementById('root')!).render(<App />);
