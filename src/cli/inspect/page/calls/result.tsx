import { useState } from 'react';
import type { ReactNode } from 'react';
import type { CallView } from '../../protocol';
import { Badge, Code, count, Switch } from '../parts';

const VIEWS = ['Content', 'tool_result'] as const;

/** What a call gave: its repairs and progress, and the result as Claude would get it. */
export function Result({ view }: { view: CallView | undefined }): ReactNode {
  const [shown, show] = useState<(typeof VIEWS)[number]>('Content');
  // A screen reader announces only a change within a region that was there before.
  const status = (
    <p className="row" role="status">
      {view && (
        <>
          <Badge tone={view.result.is_error ? 'bad' : 'good'}>{view.outcome}</Badge>
          <span className="hint">{sizeOf(view)}</span>
        </>
      )}
    </p>
  );
  return (
    <section className={view && 'result'} aria-label="Result">
      <div className="card-head">
        {view && <h3>Result</h3>}
        {status}
        {view && <Switch label="Result as" options={VIEWS} value={shown} onChange={show} />}
      </div>
      {view?.advice && <p className="notice warn">{view.advice}</p>}
      {view && view.repairs.length > 0 && (
        <ul className="notice info" aria-label="Repairs">
          {view.repairs.map(({ path, kind }, at) => (
            <li key={at}>
              Repaired <code>{path || 'the input'}</code>: {kind}
            </li>
          ))}
        </ul>
      )}
      {view && view.progress.length > 0 && (
        <ul className="notice plain" aria-label="Progress">
          {view.progress.map((message, at) => (
            <li key={at}>{message}</li>
          ))}
        </ul>
      )}
      {view && shown === 'Content' && <Content content={view.result.content} />}
      {view && shown === 'tool_result' && (
        <Code label="tool_result" text={JSON.stringify(view.result, null, 2)} />
      )}
    </section>
  );
}

function sizeOf({ result: { content }, durationMs }: CallView): string {
  const size = count(content.length, typeof content === 'string' ? 'char' : 'block');
  return `${Math.ceil(durationMs).toLocaleString('en')} ms · ${size}`;
}

function Content({ content }: Pick<CallView['result'], 'content'>): ReactNode {
  if (typeof content === 'string') return <Code label="Content" text={content} />;
  return content.map((block, at) => {
    const source = block.source as { type: string; media_type: string; data: string } | undefined;
    if (block.type === 'image' && source?.type === 'base64') {
      const url = `data:${source.media_type};base64,${source.data}`;
      return <img key={at} src={url} alt={`Block ${at + 1}, an image`} />;
    }
    const text = block.type === 'text' ? String(block.text) : JSON.stringify(block, null, 2);
    return <Code key={at} label={`Block ${at + 1}`} text={text} />;
  });
}
