import type { ToolUIPart } from 'ai';
import type { ChatMessage, Chunk, Part } from '../chat-types';
import { newId } from './browser';

/** Whether a part is a tool call. */
export function isCall(part: Part): part is ToolUIPart {
  return part.type.startsWith('tool-');
}

/** The call that has this id, in any message. */
export function findCall(messages: readonly ChatMessage[], id: string): ToolUIPart | undefined {
  return messages
    .flatMap(({ parts }) => parts.filter(isCall))
    .find(({ toolCallId }) => toolCallId === id);
}

/** The messages before the one with this id, or all if none has it. */
export function before(messages: readonly ChatMessage[], id: string | undefined): ChatMessage[] {
  const at = messages.findIndex((message) => message.id === id);
  return messages.slice(0, at < 0 ? undefined : at);
}

/** The messages with some fields of a call changed. */
export function withCall(
  messages: readonly ChatMessage[],
  id: string,
  fields: object,
): ChatMessage[] {
  return withPart(messages, (part) => isCall(part) && part.toolCallId === id, fields);
}

/** The messages without the questions whose calls have ended, which no chunk can take back. */
export function withOpenQuestions(messages: readonly ChatMessage[]): ChatMessage[] {
  const isOver = (part: Part): boolean =>
    part.type === 'data-question' &&
    findCall(messages, part.data.toolCallId)?.state !== 'input-available';
  return messages.map((message) =>
    message.parts.some(isOver)
      ? { ...message, parts: message.parts.filter((part) => !isOver(part)) }
      : message,
  );
}

/** The messages after a chunk of the answer, which is the last of them. */
export function withChunk(messages: ChatMessage[], chunk: Chunk): ChatMessage[] {
  switch (chunk.type) {
    case 'start': {
      // An answer that has an id is sent from its beginning.
      const { messageId: id = newId() } = chunk;
      return [...before(messages, id), { id, role: 'assistant', parts: [] }];
    }
    case 'start-step':
      return append(messages, { type: 'step-start' });
    case 'text-start':
      return append(messages, { type: 'text', text: '', state: 'streaming' });
    case 'text-delta':
    case 'text-end':
      return withAnswer(messages, (parts) =>
        parts.map((part) => {
          if (part.type !== 'text' || part.state !== 'streaming') return part;
          return chunk.type === 'text-end'
            ? { ...part, state: 'done' }
            : { ...part, text: part.text + chunk.delta };
        }),
      );
    case 'tool-input-start':
    case 'tool-input-available': {
      const { type, toolName, ...fields } = chunk;
      const state = type === 'tool-input-start' ? 'input-streaming' : 'input-available';
      const call = { ...fields, type: `tool-${toolName}`, state } as ToolUIPart;
      return findCall(messages, call.toolCallId)
        ? withCall(messages, call.toolCallId, call)
        : append(messages, call);
    }
    case 'tool-approval-request': {
      const approval = { id: chunk.approvalId };
      return withCall(messages, chunk.toolCallId, { state: 'approval-requested', approval });
    }
    case 'tool-output-available':
    case 'tool-output-error':
    case 'tool-output-denied': {
      const { type, ...fields } = chunk;
      return withCall(messages, chunk.toolCallId, { ...fields, state: type.slice('tool-'.length) });
    }
    case 'data-result': {
      const { toolName: _, ...fields } = chunk.data;
      return withCall(messages, fields.toolCallId, fields);
    }
    case 'data-progress':
    case 'data-question': {
      const isSame = (part: Part): boolean => part.type === chunk.type && part.id === chunk.id;
      return messages.some(({ parts }) => parts.some(isSame))
        ? withPart(messages, isSame, chunk)
        : append(messages, chunk);
    }
    case 'data-recovery':
    case 'data-end':
    case 'source-url':
      return append(messages, chunk);
    default:
      return messages;
  }
}

function append(messages: readonly ChatMessage[], part: Part): ChatMessage[] {
  return withAnswer(messages, (parts) => [...parts, part]);
}

function withAnswer(
  messages: readonly ChatMessage[],
  change: (parts: Part[]) => Part[],
): ChatMessage[] {
  const answer = messages.at(-1) as ChatMessage;
  return [...messages.slice(0, -1), { ...answer, parts: change(answer.parts) }];
}

// Other messages keep their identity, so that React need not render them again.
function withPart(
  messages: readonly ChatMessage[],
  matches: (part: Part) => boolean,
  fields: object,
): ChatMessage[] {
  return messages.map((message) => {
    if (!message.parts.some(matches)) return message;
    const parts = message.parts.map((part) => (matches(part) ? { ...part, ...fields } : part));
    return { ...message, parts };
  });
}
