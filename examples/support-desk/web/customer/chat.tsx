import type { ReactNode } from 'react';
import { useConversation } from 'toolhost/react';
import type { Order } from '../../server/shop/order';
import { headers } from '../api';
import { Icon } from '../icon';
import { Composer, type Draft } from './composer';
import { Message } from './message';
import { useNewestInView } from './use-newest-in-view';

/** One chat. `useConversation` does all the talking to the server. */
export function Chat({ id, orders }: { id: string; orders: Order[] }): ReactNode {
  const chat = useConversation({ id, headers });
  const { messages, status, error, isLoaded } = chat;
  const { jump, ...log } = useNewestInView();
  const isAnswering = status === 'submitted' || status === 'streaming';
  const last = messages.at(-1);
  const end = last?.parts.at(-1);
  const canRetry =
    !isLoaded ||
    (end?.type === 'data-end' && end.data.status === 'failed') ||
    messages.some(({ metadata }) => metadata?.delivery === 'unsent');

  function send(draft: Draft): void {
    jump();
    void chat.sendMessage(draft);
  }

  return (
    <section className="chat card" aria-label="Chat with support">
      <div
        {...log}
        className="log"
        role="log"
        aria-label="Messages"
        aria-busy={!isLoaded || isAnswering}
        tabIndex={0}
      >
        <div>
          {isLoaded && messages.length === 0 && (
            <div className="empty">
              <Icon name="chat" />
              <h2>How can we help?</h2>
              <p>
                Ask about an order, change its address, request a refund or export your history.
              </p>
            </div>
          )}
          {chat.hasMore && (
            <button className="quiet" onClick={() => void chat.loadMore()}>
              Earlier messages
            </button>
          )}
          {messages.map((message) => (
            <Message key={message.id} message={message} chat={chat} onSend={send} />
          ))}
          {isAnswering && <p className="typing muted">Answering…</p>}
          {status === 'ready' && last?.role === 'assistant' && (
            <button className="quiet regenerate" onClick={() => chat.regenerate()}>
              <Icon name="redo" /> Regenerate
            </button>
          )}
        </div>
      </div>
      {error && (
        <p className="notice bad" role="alert">
          {error.message}
          {canRetry && <button onClick={chat.retry}>Try again</button>}
        </p>
      )}
      <div className="suggestions" role="group" aria-label="Things to try">
        {suggestionsFor(orders).map((text) => (
          <button key={text} onClick={() => send({ text, files: [] })}>
            {text}
          </button>
        ))}
      </div>
      <Composer label="Message" onSend={send}>
        {isAnswering && (
          <button type="button" onClick={() => void chat.stop()}>
            <Icon name="stop" /> <span className="label">Stop</span>
          </button>
        )}
        <button className="primary">
          <Icon name="send" /> <span className="label">Send</span>
        </button>
      </Composer>
    </section>
  );
}

function suggestionsFor(orders: Order[]): string[] {
  const delivered = orders.find(({ status }) => status === 'delivered');
  const packing = orders.find(({ status }) => status === 'packing');
  return [
    ...(delivered ? [`Refund order ${delivered.id}`] : []),
    ...(packing ? [`Change the address of ${packing.id}`] : []),
    'Export my orders',
  ];
}
