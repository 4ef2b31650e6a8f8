import { useState, type ReactNode } from 'react';
import type { ChatMessage, ConversationHelpers } from 'toolhost/react';
import { Icon } from '../icon';
import { Call } from './call';
import { Composer, type Draft } from './composer';

const DELIVERY = { sending: 'Sending…', queued: 'Queued', unsent: 'Not sent yet' };

interface Props {
  message: ChatMessage;
  chat: ConversationHelpers;
  onSend: (draft: Draft & { messageId?: string }) => void;
}

/** One message. All of it is rendered as text, so markup in a message or a result does nothing. */
export function Message(props: Props): ReactNode {
  return props.message.role === 'user' ? <Sent {...props} /> : <Answer {...props} />;
}

function Sent({ message: { id, parts, metadata }, chat, onSend }: Props): ReactNode {
  const [isEditing, setEditing] = useState(false);
  const text = parts.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n');
  const files = parts.filter((part) => part.type === 'file');
  const { delivery, error } = metadata ?? {};

  function save(draft: Draft): void {
    setEditing(false);
    onSend({ ...draft, messageId: id });
  }

  if (isEditing) {
    return (
      <article className="editor" onKeyDown={({ key }) => key === 'Escape' && setEditing(false)}>
        <p className="muted">Saving replaces this message and all that follows it.</p>
        <Composer label="Your edit" initial={{ text, files }} onSend={save}>
          <button type="button" onClick={() => setEditing(false)}>
            Cancel
          </button>
          <button className="primary">Save</button>
        </Composer>
      </article>
    );
  }
  return (
    <article className="message user" aria-label="You" data-delivery={delivery}>
      {files.map(({ url }, at) => (
        <img key={at} src={url} alt="Your photo" />
      ))}
      <div className="line">
        <button className="quiet" aria-label="Edit" title="Edit" onClick={() => setEditing(true)}>
          <Icon name="edit" />
        </button>
        {text && <p className="bubble">{text}</p>}
      </div>
      {delivery && (
        <p className="delivery muted">
          {delivery === 'refused' ? `Not sent. ${error}` : DELIVERY[delivery]}
          {delivery !== 'sending' && (
            <button className="quiet" onClick={() => chat.discard(id)}>
              Remove
            </button>
          )}
        </p>
      )}
    </article>
  );
}

function Answer({ message, chat, onSend }: Props): ReactNode {
  function show(part: ChatMessage['parts'][number], at: number): ReactNode {
    if ('toolCallId' in part)
      return <Call key={part.toolCallId} call={part} chat={chat} onSend={onSend} />;
    if (part.type === 'text') {
      return (
        <p key={at} className="bubble">
          {part.text}
        </p>
      );
    }
    if (part.type !== 'data-end' && part.type !== 'data-recovery') return null;
    // The latest failure is shown once, beside the button that tries again.
    if (message === chat.messages.at(-1) && part.data.message === chat.error?.message) return null;
    return (
      <p key={at} className="muted">
        {part.data.message}
      </p>
    );
  }

  return (
    <article className="message" aria-label="Assistant">
      {message.parts.map(show)}
    </article>
  );
}
