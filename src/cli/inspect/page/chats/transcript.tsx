import { useLayoutEffect, useRef } from 'react';
import type { ReactNode } from 'react';
import type { OutcomeItem, Tokens } from '../../protocol';
import { usePages } from '../api';
import { Badge, Figures, OpenedHeading, Problem } from '../parts';
import { linkTo } from '../route';
import { Message } from './message';

// With more, the page would grow without limit in a long conversation.
const MAX_PAGES_SHOWN = 5;

/** A conversation's totals and its messages. Earlier ones are read on request. */
export function Transcript({ id }: { id: string }): ReactNode {
  const { pages, error, more, isLoading } = usePages(
    'transcript',
    { id },
    ({ earlier }) => earlier && { id, place: earlier },
  );
  const [latest] = pages;
  const scroller = useRef<HTMLDivElement>(null);
  const added = useRef<HTMLLIElement>(null);
  useLayoutEffect(() => {
    // The end of the newest page, and later the end of the page that was just put before the others.
    if (pages.length === 1) scroller.current?.scrollTo(0, scroller.current.scrollHeight);
    else added.current?.scrollIntoView({ block: 'center' });
  }, [pages.length]);

  const shown = [...pages.entries()].slice(-MAX_PAGES_SHOWN).toReversed();
  return (
    <main className="chat">
      <header>
        <a className="back" href={linkTo('conversations')}>
          ← All conversations
        </a>
        <div className="row">
          <OpenedHeading>
            <code>{id}</code>
          </OpenedHeading>
          {latest && <Badge>{latest.principal ? `owner: ${latest.principal}` : 'no owner'}</Badge>}
          {latest?.busy && <Badge tone="info">a turn is under way</Badge>}
        </div>
        {latest && <Totals tokens={latest.tokens} />}
        <Problem text={error} />
      </header>
      <div
        ref={scroller}
        className="transcript"
        role="region"
        aria-label="Transcript"
        aria-busy={isLoading}
        tabIndex={0}
      >
        {more && (
          <button type="button" aria-disabled={isLoading} onClick={more}>
            Show earlier messages
          </button>
        )}
        <ol>
          {shown.flatMap(([page, { items }]) =>
            items.map((item, at) => (
              <li
                key={`${page} ${at}`}
                ref={page === pages.length - 1 && at === items.length - 1 ? added : undefined}
              >
                {item.type === 'message' ? (
                  <Message id={id} item={item} />
                ) : (
                  <Outcome item={item} />
                )}
              </li>
            )),
          )}
        </ol>
        {pages.length > MAX_PAGES_SHOWN && (
          <p className="notice plain">Later messages are hidden. Refresh to go back to the end.</p>
        )}
      </div>
    </main>
  );
}

function Totals({ tokens }: { tokens: Tokens }): ReactNode {
  const prompt = tokens.input + tokens.cacheRead + tokens.cacheWrite;
  const figures = {
    'Uncached input': tokens.input,
    'Cache read': tokens.cacheRead,
    'Cache write': tokens.cacheWrite,
    Output: tokens.output,
    'Input from cache': `${Math.round((100 * tokens.cacheRead) / (prompt || 1))}%`,
  };
  return <Figures figures={figures} title="Tokens" />;
}

function Outcome({
  item: { status, reason, error, recoveries },
}: {
  item: OutcomeItem;
}): ReactNode {
  return (
    <>
      {recoveries.map((recovery, at) => (
        <p key={at} className="notice warn">
          <strong>Recovery in this turn.</strong> {recovery.description}
          {recovery.reason && `\nThe API said: ${recovery.reason}`}
        </p>
      ))}
      {error && (
        <p className="notice bad">
          <strong>The turn failed.</strong> {error}
        </p>
      )}
      {(status ?? reason) && (
        <p className="notice plain">
          The turn ended with <code>{[status, reason].filter(Boolean).join(', ')}</code>
        </p>
      )}
    </>
  );
}
