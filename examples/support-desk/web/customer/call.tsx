import { useState, type ReactNode } from 'react';
import type { ChatMessage, ConversationHelpers } from 'toolhost/react';
import { dollars, request } from '../api';
import { AddressForm } from './address-form';
import type { Draft } from './composer';

type CallPart = Extract<ChatMessage['parts'][number], { toolCallId: string }>;
type Input = { id?: unknown; cents?: unknown };

const TITLES = new Map<string, (input: Input) => string>([
  ['orders_list', () => 'List your orders'],
  ['orders_get', ({ id }) => `Look up order ${Number(id)}`],
  ['orders_change_address', ({ id }) => `Change the address of order ${Number(id)}`],
  ['orders_refund', ({ id, cents }) => `Refund ${dollars(Number(cents))} of order ${Number(id)}`],
  ['ask_address', ({ id }) => `New address for order ${Number(id)}`],
  ['export_orders', () => 'Export your orders'],
]);

const STATES: Partial<Record<CallPart['state'], [label: string, tone: string]>> = {
  'approval-requested': ['Waiting for the manager', 'wait'],
  'output-available': ['Done', 'good'],
  'output-denied': ['Declined', 'bad'],
  'output-error': ['Failed', 'bad'],
};

interface Props {
  call: CallPart;
  chat: ConversationHelpers;
  onSend: (draft: Draft) => void;
}

/** A tool call, with its progress, its form or its download. */
export function Call({ call, chat, onSend }: Props): ReactNode {
  const { type, toolCallId, state, input, output } = call;
  const name = type.slice('tool-'.length);
  // These can come in a later message than their call.
  const notes = chat.messages.flatMap(({ parts }) =>
    state === 'input-available' ? parts.filter((one) => 'id' in one && one.id === toolCallId) : [],
  );
  const progress = notes.findLast((note) => note.type === 'data-progress')?.data.message;
  const isAsking = notes.some((note) => note.type === 'data-question');
  const [label, tone] =
    STATES[state] ?? (isAsking ? ['Waiting for you', 'wait'] : [progress ?? 'Running', 'busy']);
  const title = input === undefined ? 'One moment…' : TITLES.get(name)?.(input as Input);
  const { exportId } = (output ?? {}) as { exportId?: string };

  return (
    <div className="call">
      <details>
        <summary>
          <span className="title">{title ?? name}</span>
          <span className={`pill ${tone}`}>{label}</span>
        </summary>
        <pre>
          {name}({JSON.stringify(input, null, 2)})
          {output !== undefined && `\n\n${JSON.stringify(output, null, 2)}`}
        </pre>
      </details>
      {progress && <progress aria-label="Progress" max={100} value={Number.parseInt(progress)} />}
      {name === 'ask_address' && (
        <AddressForm
          isOpen={isAsking}
          onAnswer={(address) => chat.addToolOutput({ toolCallId, output: address })}
        />
      )}
      {exportId && <Download exportId={exportId} />}
      {name === 'export_orders' && state === 'output-error' && (
        <button onClick={() => onSend({ text: 'Export my orders', files: [] })}>
          Export again
        </button>
      )}
    </div>
  );
}

// Not a plain link, since the request needs the user's header.
function Download({ exportId }: { exportId: string }): ReactNode {
  const [problem, setProblem] = useState<string>();

  async function download(): Promise<void> {
    setProblem(undefined);
    const file = await (await request(`exports/${encodeURIComponent(exportId)}`)).blob();
    const href = URL.createObjectURL(file);
    Object.assign(document.createElement('a'), { href, download: 'orders.csv' }).click();
    URL.revokeObjectURL(href);
  }

  return (
    <>
      <button onClick={() => download().catch((error: Error) => setProblem(error.message))}>
        Download orders.csv
      </button>
      {problem && (
        <p className="notice bad" role="alert">
          {problem}
        </p>
      )}
    </>
  );
}
