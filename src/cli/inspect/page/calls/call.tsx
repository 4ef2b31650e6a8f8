import { useEffect, useRef, useState } from 'react';
import type { KeyboardEvent, ReactNode } from 'react';
import type { CallView, ToolView } from '../../protocol';
import { ask } from '../api';
import { Problem, Switch } from '../parts';
import { Confirm } from './confirm';
import { ContextField } from './context-field';
import type { ContextChoice } from './context-field';
import { Result } from './result';
import { SchemaForm } from './schema-form';

type Run = { stop?: () => void; view?: CallView; error?: string };

// By tool, so that a look at another one loses nothing. A call that is under way goes on, too.
const inputs = new Map<string, string>();
const runs = new Map<string, Run>();
const changes = new EventTarget();

/** A tool's input and context, and the result of its last call. */
export function Call({ tool, context }: { tool: ToolView; context: ContextChoice }): ReactNode {
  const { name, definition } = tool;
  const [input, setInput] = useState(inputs.get(name) ?? '{}');
  const [mode, setMode] = useState<'Form' | 'JSON'>(definition.input_schema ? 'Form' : 'JSON');
  const [isAsking, setAsking] = useState(false);
  const [run, showRun] = useState(runs.get(name) ?? {});
  const outcome = useRef<HTMLDivElement>(null);
  const mustAsk = !tool.readOnly || tool.needsApproval;

  useEffect(() => void inputs.set(name, input), [name, input]);
  useEffect(() => {
    const show = (): void => {
      showRun(runs.get(name)!);
      requestAnimationFrame(() => outcome.current?.scrollIntoView({ block: 'nearest' }));
    };
    changes.addEventListener(name, show);
    return () => changes.removeEventListener(name, show);
  }, [name]);

  function start(): void {
    if (runs.get(name)?.stop) return;
    const setRun = (next: Run): void => {
      runs.set(name, next);
      changes.dispatchEvent(new Event(name));
    };
    const stopper = new AbortController();
    const stopped = `The call was stopped.${tool.readOnly ? '' : ' It may have taken effect.'}`;
    setRun({ stop: () => stopper.abort() });
    if (!context.error) context.remember();
    ask('call', { name, input, context: context.text, confirmed: mustAsk }, stopper.signal).then(
      (view) => setRun({ view }),
      ({ message }: Error) => setRun({ error: stopper.signal.aborted ? stopped : message }),
    );
  }

  function submit(): void {
    if (!mustAsk) start();
    else if (!run.stop) setAsking(true);
  }

  function submitOnEnter(event: KeyboardEvent): void {
    const isInLine = event.target instanceof HTMLInputElement;
    if (event.key !== 'Enter' || event.nativeEvent.isComposing || isAsking) return;
    if (!isInLine && !event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    if (!event.repeat) submit();
  }

  return (
    <section className="call" aria-label="Call" onKeyDown={submitOnEnter}>
      <div className="card-head">
        <h3>Input</h3>
        <Switch label="Input as" options={['Form', 'JSON']} value={mode} onChange={setMode} />
      </div>
      {mode === 'Form' ? (
        <SchemaForm schema={definition.input_schema} text={input} onChange={setInput} />
      ) : (
        <textarea
          className="json"
          aria-label="Input as JSON"
          rows={Math.min(Math.max(input.split('\n').length + 1, 5), 20)}
          spellCheck={false}
          value={input}
          onChange={(event) => setInput(event.target.value)}
        />
      )}
      <ContextField context={context} />
      <div className="actions">
        <button type="button" className="primary" aria-disabled={!!run.stop} onClick={submit}>
          {run.stop ? 'Running…' : mustAsk ? 'Run…' : 'Run'}
        </button>
        {run.stop && (
          <button type="button" onClick={run.stop}>
            Stop
          </button>
        )}
        <span className="hint">This is a real call.</span>
      </div>
      <div ref={outcome} className="outcome">
        <Problem text={run.error} />
        <Result view={run.view} />
      </div>
      {isAsking && (
        <Confirm
          tool={tool}
          input={input}
          context={context.text}
          onClose={(isConfirmed) => {
            setAsking(false);
            if (isConfirmed) start();
          }}
        />
      )}
    </section>
  );
}
