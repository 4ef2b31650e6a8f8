import { useState } from 'react';
import type { ReactNode } from 'react';
import type { MessageItem, Part } from '../../protocol';
import { ask } from '../api';
import { Badge, Code, count, Problem } from '../parts';

const AUTHORS = {
  user: 'User',
  assistant: 'Claude',
  system: 'System',
  tools: 'Results',
  toolhost: 'toolhost',
  summary: 'Summary',
};

const STATUSES = {
  error: ['bad', 'error'],
  running: ['info', 'running'],
  deferred: ['info', 'waits for its result'],
  awaiting_approval: ['warn', 'waits for approval'],
} as const;

/** One message of the conversation `id`. The server sends a long one whole only on request. */
export function Message({ id, item }: { id: string; item: MessageItem }): ReactNode {
  const [whole, setWhole] = useState<{ item?: MessageItem; error?: string }>({});
  const { author, parts, cutParts, reply, note, place } = whole.item ?? item;
  const cutChars = parts.reduce((sum, part) => sum + part.cutChars, 0);
  const cut = [cutChars && count(cutChars, 'character'), cutParts && count(cutParts, 'block')];
  const showMore = (): void =>
    void ask('message', { id, place: place! }).then(
      (more) => setWhole({ item: more }),
      ({ message }: Error) => setWhole({ error: message }),
    );

  return (
    <article className={`message ${author}`} aria-label={AUTHORS[author]}>
      <h3>{AUTHORS[author]}</h3>
      <div className="body">
        {note && <Badge tone="warn">{note}</Badge>}
        {parts.map((part, at) => (
          <Block key={at} part={part} />
        ))}
        {cut.some(Boolean) && (
          <p className="hint">
            Not shown: {cut.filter(Boolean).join(' and ')}.{' '}
            {place && !whole.item && (
              <button type="button" className="link" onClick={showMore}>
                Show more
              </button>
            )}
          </p>
        )}
        <Problem text={whole.error} />
        {reply && <p className="hint usage">{usageOf(reply)}</p>}
      </div>
    </article>
  );
}

function usageOf({ tokens, model, stopReason }: NonNullable<MessageItem['reply']>): string {
  const { input, cacheRead, cacheWrite, output } = tokens;
  const counts = { in: input, 'cache read': cacheRead, 'cache write': cacheWrite, out: output };
  const told = Object.entries(counts).map(([what, n]) => `${n.toLocaleString('en')} ${what}`);
  return [...told, stopReason, model].filter(Boolean).join(' · ');
}

function Block({ part }: { part: Part }): ReactNode {
  const { kind, name, callId, status, decision } = part;
  const text = part.cutChars > 0 ? `${part.text}…` : part.text;
  if (kind === 'text') return <p className="text">{text}</p>;
  if (kind === 'file') return <p className="text muted">{text}</p>;
  if (kind === 'thinking' || kind === 'other') {
    return (
      <details>
        <summary>{name ?? 'Thinking'}</summary>
        <p className="text muted">{text}</p>
      </details>
    );
  }
  return (
    <div className="block">
      <div className="row">
        <span className="hint">{kind === 'call' ? 'Calls' : 'From'}</span>
        <code className="title">{name}</code>
        {status && <Badge tone={STATUSES[status][0]}>{STATUSES[status][1]}</Badge>}
        {decision && (
          <Badge tone={decision.approved ? 'good' : 'bad'}>
            {decision.approved ? 'approved' : 'declined'}
            {decision.by && ` by ${decision.by}`}
          </Badge>
        )}
        <code className="hint id">{callId}</code>
      </div>
      <Code label={`${kind === 'call' ? 'Input' : 'Result'} of ${name}`} text={text} />
      {decision?.reason && <p className="hint">Reason: {decision.reason}</p>}
      {decision?.input && <p className="hint">Edited to: {decision.input}</p>}
    </div>
  );
}
