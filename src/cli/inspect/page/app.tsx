import { useEffect, useState } from 'react';
import type { ReactNode } from 'react';
import type { Overview } from '../protocol';
import { useAnswer } from './api';
import { Chats } from './chats/chats';
import { Empty } from './parts';
import { linkTo, useRoute } from './route';
import type { Section } from './route';
import { AllFindings } from './tools/findings';
import { Tools } from './tools/tools';

const REMEMBERED_CONTEXTS = 10;

/** The whole page. */
export function App(): ReactNode {
  const { value, error } = useAnswer('overview', {});
  if (value) return <Inspector overview={value} />;
  return <Empty title={error ? 'The module could not be read' : 'Loading…'}>{error}</Empty>;
}

function Inspector({ overview }: { overview: Overview }): ReactNode {
  const { section, id } = useRoute();
  const [context, setContext] = useState(overview.context);
  // Only in memory, since a context often holds a credential.
  const [used, setUsed] = useState<string[]>(context ? [context] : []);
  const remember = (): void =>
    setUsed([...new Set([context, ...used])].filter(Boolean).slice(0, REMEMBERED_CONTEXTS));

  useEffect(() => {
    addEventListener('keydown', searchOnSlash);
    return () => removeEventListener('keydown', searchOnSlash);
  }, []);

  const tab = (name: Section, label: string, amount?: number): ReactNode => (
    <a href={linkTo(name)} aria-current={name === section && 'page'}>
      {label} {amount !== undefined && <span className="amount">{amount}</span>}
    </a>
  );
  return (
    <>
      <header className="top">
        <h1>
          toolhost <span>inspector</span>
        </h1>
        <nav aria-label="Sections">
          {tab('tools', 'Tools', overview.tools.length)}
          {tab('findings', 'Findings', overview.findings.length)}
          {overview.hasConversations && tab('conversations', 'Conversations')}
        </nav>
        <code className="module" title={overview.module}>
          {overview.module.split(/[\\/]/).at(-1)}
        </code>
      </header>
      <Tools
        overview={overview}
        isShown={section === 'tools'}
        name={section === 'tools' ? id : undefined}
        context={{ text: context, used, set: setContext, remember }}
      />
      {section === 'findings' && <AllFindings findings={overview.findings} />}
      {section === 'conversations' &&
        (overview.hasConversations ? (
          <Chats id={id} />
        ) : (
          <Empty title="This module has no conversations">
            Export a Conversations, or a Nest app that provides one.
          </Empty>
        ))}
    </>
  );
}

function searchOnSlash(event: KeyboardEvent): void {
  const isTyping = (event.target as Element).closest('input, textarea, select, dialog');
  if (event.key !== '/' || isTyping || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const search = document.querySelector<HTMLInputElement>('#search')!;
  const select = (): void => {
    search.focus();
    search.select();
  };
  if (search.checkVisibility()) return select();
  location.hash = linkTo('tools');
  addEventListener('hashchange', () => requestAnimationFrame(select), { once: true });
}
