import { useEffect, useRef } from 'react';
import type { ReactNode } from 'react';
import type { ToolView } from '../../protocol';
import { Code } from '../parts';

interface Props {
  tool: ToolView;
  input: string;
  context: string;
  onClose: (isConfirmed: boolean) => void;
}

/** Asks before a call that may change something. Cancel has the focus, so a stray Enter runs nothing. */
export function Confirm({ tool, input, context, onClose }: Props): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const cancel = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    dialog.current?.showModal();
    cancel.current?.focus();
  }, []);
  return (
    <dialog
      ref={dialog}
      aria-labelledby="question"
      onClose={(event) => onClose(event.currentTarget.returnValue === 'run')}
    >
      <h2 id="question">
        Run <code>{tool.name}</code>?
      </h2>
      <p className="muted">
        {!tool.readOnly && 'It is not read-only, so it may change real data. '}
        {tool.needsApproval && 'Running it here counts as its approval.'}
      </p>
      <h3>Input</h3>
      <Code label="Input to confirm" text={input.trim() || '{}'} />
      <h3>Context</h3>
      <Code label="Context to confirm" text={context.trim() || 'None'} />
      <div className="actions">
        <button ref={cancel} type="button" onClick={() => dialog.current?.close()}>
          Cancel
        </button>
        <button type="button" className="primary" onClick={() => dialog.current?.close('run')}>
          {tool.needsApproval ? 'Approve and run' : 'Run it'}
        </button>
      </div>
    </dialog>
  );
}
