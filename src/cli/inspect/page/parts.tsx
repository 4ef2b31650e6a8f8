// The small pieces that every section uses.
import { useEffect, useRef, useState } from 'react';
import type { KeyboardEvent, ReactNode } from 'react';

const MAX_CODE_CHARS = 30_000;
const JSON_TOKEN = /("(?:[^"\\]|\\.)*":?|-?\d[\d.eE+-]*|true|false|null)/;

/** The colour of a badge or a notice. */
export type Tone = 'plain' | 'good' | 'warn' | 'bad' | 'info';

/** A number with its noun: "1 tool", "1,000 tools". */
export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString('en')} ${noun}${amount === 1 ? '' : 's'}`;
}

/** A row of figures, each with its label. `title` is for a screen reader. */
export function Figures({
  figures,
  title,
}: {
  figures: Record<string, number | string>;
  title?: string;
}): ReactNode {
  return (
    <dl className="figures" aria-label={title}>
      {Object.entries(figures).map(([label, figure]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{figure.toLocaleString('en')}</dd>
        </div>
      ))}
    </dl>
  );
}

/** A short label. */
export function Badge({
  tone = 'plain',
  children,
}: {
  tone?: Tone;
  children: ReactNode;
}): ReactNode {
  return <span className={`badge ${tone}`}>{children}</span>;
}

/** An error, if there is one. */
export function Problem({ text }: { text: string | undefined }): ReactNode {
  return (
    text && (
      <p className="notice bad" role="alert">
        {text}
      </p>
    )
  );
}

/** What stands in for content that is not there. */
export function Empty({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="empty">
      <h2>{title}</h2>
      <p>{children}</p>
    </div>
  );
}

/** The heading of what was just opened. It takes the focus, so that Tab goes on from there. */
export function OpenedHeading({ children }: { children: ReactNode }): ReactNode {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => heading.current?.focus({ preventScroll: true }), []);
  return (
    <h2 ref={heading} tabIndex={-1}>
      {children}
    </h2>
  );
}

/** Buttons of which one is chosen. */
export function Switch<T extends string>(props: {
  label: string;
  options: readonly T[];
  value: T;
  onChange(value: NoInfer<T>): void;
}): ReactNode {
  return (
    <div className="switch" role="group" aria-label={props.label}>
      {props.options.map((option) => (
        <button
          key={option}
          type="button"
          aria-pressed={option === props.value}
          onClick={() => props.onChange(option)}
        >
          {option}
        </button>
      ))}
    </div>
  );
}

/** Text as it is, in colours if it is JSON. A long one is shown whole only on request. */
export function Code({ text, label }: { text: string; label: string }): ReactNode {
  const [shownWhole, showWhole] = useState<string>();
  const [copied, setCopied] = useState<string>();
  const isLong = text.length > MAX_CODE_CHARS;
  const isCut = isLong && shownWhole !== text;
  const shown = isCut ? text.slice(0, MAX_CODE_CHARS) : text;
  return (
    <div className="code">
      <pre tabIndex={0} role="group" aria-label={label}>
        {!isLong && isJson(text) ? coloured(text) : shown}
      </pre>
      <button
        type="button"
        className="copy"
        aria-label={`Copy: ${label}`}
        onClick={() => void navigator.clipboard.writeText(text).then(() => setCopied(text))}
        onBlur={() => setCopied(undefined)}
      >
        {copied === text ? 'Copied' : 'Copy'}
      </button>
      {isCut && (
        <button type="button" className="link" onClick={() => showWhole(text)}>
          Show all {count(text.length, 'character')}
        </button>
      )}
    </div>
  );
}

function isJson(text: string): boolean {
  try {
    return typeof JSON.parse(text) === 'object';
  } catch {
    return false;
  }
}

function coloured(json: string): ReactNode {
  return json.split(JSON_TOKEN).map((piece, at) => {
    if (at % 2 === 0) return piece;
    const kind = piece.endsWith(':') ? 'key' : piece.startsWith('"') ? 'string' : 'literal';
    return (
      <span key={at} className={kind}>
        {piece}
      </span>
    );
  });
}

/** A list of links that is one stop for Tab. The arrow keys, Home and End move within it. */
export function LinkList(props: {
  label: string;
  items: { href: string; isCurrent: boolean; content: ReactNode }[];
}): ReactNode {
  const [focused, setFocused] = useState<string>();
  const list = useRef<HTMLUListElement>(null);
  const { items } = props;
  const current = items.find(({ isCurrent }) => isCurrent);
  const stop = items.find(({ href }) => href === focused) ?? current ?? items[0];
  useEffect(() => {
    list.current?.querySelector('[aria-current=true]')?.scrollIntoView({ block: 'nearest' });
  }, [current?.href]);

  function move(event: KeyboardEvent<HTMLElement>): void {
    const links = [...event.currentTarget.querySelectorAll('a')];
    const at = links.indexOf(event.target as HTMLAnchorElement);
    const to = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: links.length - 1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    links[to]?.focus();
  }

  return (
    <ul ref={list} className="links" aria-label={props.label} onKeyDown={move}>
      {items.map((item) => (
        <li key={item.href}>
          <a
            href={item.href}
            aria-current={item.isCurrent}
            tabIndex={item === stop ? 0 : -1}
            onFocus={() => setFocused(item.href)}
          >
            {item.content}
          </a>
        </li>
      ))}
    </ul>
  );
}
