import { isStaticToolUIPart, type ToolUIPart } from 'ai';
import type { ReactNode } from 'react';
import type { ChatMessage } from 'toolhost/ai-sdk';
import { dollars, request } from './api';

type Input = { id?: unknown; cents?: unknown };
type OnProblem = (message: string) => void;

const TITLES = new Map<string, (input: Input) => string>([
  ['tool-orders_list', () => 'List your orders'],
  ['tool-orders_get', ({ id }) => `Look up order ${Number(id)}`],
  ['tool-orders_change_address', ({ id }) => `Change the address of order ${Number(id)}`],
  [
    'tool-orders_refund',
    ({ id, cents }) => `Refund ${dollars(Number(cents))} of order ${Number(id)}`,
  ],
  ['tool-export_orders', () => 'Export your orders'],
]);

const STATES: Partial<Record<ToolUIPart['state'], [label: string, tone: string]>> = {
  'approval-requested': ['Waiting for the manager', 'wait'],
  'output-available': ['Done', 'good'],
  'output-denied': ['Declined', 'bad'],
  'output-error': ['Failed', 'bad'],
};

/** The conversation. All of it is rendered as text, so markup in a message or a result does nothing. */
export function Messages(props: { messages: ChatMessage[]; onProblem: OnProblem }): ReactNode {
  // Progress and late results can come in a later message than their call.
  const parts = props.messages.flatMap((message) => message.parts);
  const progress = new Map(
    parts.flatMap((p) => (p.type === 'data-progress' ? [[p.id, p.data]] : [])),
  );
  const results = new Map(parts.flatMap((p) => (p.type === 'data-result' ? [[p.id, p.data]] : [])));

  // By place, since a message gets a new id once it is loaded from the server.
  return props.messages.map((message, at) => (
    <article
      key={at}
      className={`message ${message.role}`}
      aria-label={message.role === 'user' ? 'You' : 'Assistant'}
    >
      {message.parts.map((part, index) => {
        if (part.type === 'text') return <p key={index}>{part.text}</p>;
        if (!isStaticToolUIPart(part)) return null;
        return (
          <Call
            key={part.toolCallId}
            call={{ ...part, ...results.get(part.toolCallId) } as ToolUIPart}
            progress={progress.get(part.toolCallId)?.message}
            onProblem={props.onProblem}
          />
        );
      })}
    </article>
  ));
}

function Call(props: { call: ToolUIPart; progress?: string; onProblem: OnProblem }): ReactNode {
  const { type, state, input, output } = props.call;
  const name = type.slice('tool-'.length);
  const [label, tone] = STATES[state] ?? ['Running', 'busy'];
  const progress = state === 'input-available' ? props.progress : undefined;
  const { exportId } = (output ?? {}) as { exportId?: string };

  return (
    <div className="call">
      <details>
        <summary>
          <span className="title">{TITLES.get(type)?.((input ?? {}) as Input) ?? name}</span>
          <span className={`pill ${tone}`}>{progress ?? label}</span>
        </summary>
        <pre>
          {name}({JSON.stringify(input, null, 2)})
          {output !== undefined && `\n\n${JSON.stringify(output, null, 2)}`}
        </pre>
      </details>
      {progress && <progress aria-label="Progress" max={100} value={Number.parseInt(progress)} />}
      {exportId && (
        <button onClick={() => download(exportId).catch((e: Error) => props.onProblem(e.message))}>
          Download orders.csv
        </button>
      )}
    </div>
  );
}

// Not a plain link, since the request needs the user's header.
async function download(exportId: string): Promise<void> {
  const file = await (await request(`exports/${encodeURIComponent(exportId)}`)).blob();
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement('a'), { href, download: 'orders.csv' }).click();
  URL.revokeObjectURL(href);
}
