import type { ReactNode } from 'react';

/** The context, which all tools share. */
export interface ContextChoice {
  /** As it was typed. */
  text: string;
  /** Those of earlier calls, the latest first. */
  used: string[];
  /** Why the server cannot read it. */
  error?: string;
  set(text: string): void;
  /** Adds it to `used`. */
  remember(): void;
}

/** Where the context is typed, or chosen among those that were used. */
export function ContextField({ context }: { context: ContextChoice }): ReactNode {
  const others = context.used.filter((text) => text !== context.text);
  return (
    <div className="context">
      <label htmlFor="context">Context</label>
      <input
        id="context"
        className="json"
        placeholder='JSON, such as {"userId": 7}'
        autoComplete="off"
        spellCheck={false}
        aria-invalid={context.error !== undefined}
        aria-describedby="context-note"
        value={context.text}
        onChange={(event) => context.set(event.target.value)}
      />
      <p id="context-note" className="hint">
        {context.error?.split('\n')[0] ??
          'What your app passes as the context. Claude does not see it.'}
      </p>
      {others.length > 0 && (
        <div className="recent" role="group" aria-label="Earlier contexts">
          {others.map((text) => (
            <button key={text} type="button" title={text} onClick={() => context.set(text)}>
              {text}
            </button>
          ))}
        </div>
      )}
    </div>
  );
}
