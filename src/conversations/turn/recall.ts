import { userMessagesOf } from '../log/document';
import type { ConversationData } from '../log/document';
import { KEYS } from '../log/entries';
import type { Journal } from '../log/journal';

/** Whether a conversation has ever taken a message with this id. */
export async function hasTaken(
  journal: Journal,
  { state, messageIds = [] }: ConversationData,
  messageId: string,
): Promise<boolean> {
  if (messageIds.includes(messageId)) return true;
  if (userMessagesOf(state).some(({ id }) => id === messageId)) return true;
  return (await journal.lookUp([KEYS.message(messageId)])).size > 0;
}

/** A conversation with all that the store knows of the calls that the app names by these ids. */
export async function withCallsRecalled(
  journal: Journal,
  data: ConversationData,
  ids: readonly string[],
): Promise<ConversationData> {
  const { state, decisions } = data;
  if (!state.archivedCalls || ids.length === 0) return data;
  // The app knows a second use of Claude's id `x` as `x:2`.
  const sentIds = new Set(ids.flatMap((id) => [id, id.replace(/:\d+$/, '')]));
  const uses = await journal.archivedUses([...sentIds].filter((id) => !state.callIds.includes(id)));
  const undecided = ids.filter((id) => !decisions.some(([known]) => known === id));
  const texts = await journal.lookUp(undecided.map(KEYS.decision));
  const recalled = undecided.flatMap((id): ConversationData['decisions'] => {
    const text = texts.get(KEYS.decision(id));
    return text ? [[id, JSON.parse(text) as ConversationData['decisions'][number][1]]] : [];
  });
  return {
    ...data,
    state: { ...state, callIds: [...state.callIds, ...uses] },
    decisions: [...decisions, ...recalled],
  };
}
