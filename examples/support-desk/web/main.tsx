import type { MouseEvent, ReactNode } from 'react';
import { createRoot } from 'react-dom/client';
import type { Session } from '../server/chat/session.controller';
import { account, ACCOUNTS, useLoad } from './api';
import { CustomerPage } from './customer/customer-page';
import { Icon } from './icon';
import { ManagerPage } from './manager/manager-page';
import './styles/page.css';
import './styles/customer.css';
import './styles/messages.css';
import './styles/manager.css';

function App(): ReactNode {
  const session = useLoad<Session>('session').value;
  // The banner would move the page if it came later.
  if (!session) return <p className="empty muted">Connecting…</p>;

  return (
    <div className="app" onClickCapture={ignoreSecondClick}>
      <header className="top">
        <h1>
          <Icon name="chat" /> <span>Support desk</span>
        </h1>
        <nav aria-label="Demo accounts">
          {[...ACCOUNTS].map(([id, name]) => (
            <a key={id} href={`/?as=${id}`} aria-current={id === account ? 'page' : undefined}>
              {name}
            </a>
          ))}
        </nav>
      </header>
      {!session.live && (
        <p className="banner">
          <strong>This is not Claude.</strong> A scripted stand-in writes the replies. The tools and
          the database are real.
        </p>
      )}
      {account === 'manager' ? <ManagerPage /> : <CustomerPage />}
    </div>
  );
}

// By the second click of a double click, another button may be under the pointer.
function ignoreSecondClick(event: MouseEvent): void {
  if (event.detail < 2 || !(event.target as Element).closest('button')) return;
  event.preventDefault();
  event.stopPropagation();
}

createRoot(document.getElementById('root')!).render(<App />);
