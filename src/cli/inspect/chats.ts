import { isRecord, quote } from '../../core';
import type { JsonObject } from '../../core';
import type { Conversations } from '../../index';
import { readAsOperator } from '../../internal';
import type { AuditedPage } from '../../internal';
import { UsageError } from '../usage-error';
import type { ListedChat, MessageItem, Place, TranscriptView } from './protocol';
import type { Operations } from './server';
import { transcriptOf, wholeMessageOf } from './transcript';

const CHATS_IN_A_PAGE = 50;
const MESSAGES_IN_A_PAGE = 40;

/** The operations that show stored conversations. They only read. */
export function chatOperations(chat: Conversations): Operations {
  async function read({ id, place }: JsonObject, limit: number): Promise<AuditedPage> {
    if (place !== undefined && !isPlace(place))
      throw new UsageError(`${quote(place)} is not a place in a transcript.`);
    const page = await readAsOperator(chat, id as string, limit, place);
    if (!page) throw new UsageError(`There is no conversation with the id ${quote(id)}.`);
    return page;
  }

  return {
    async chats({ after }) {
      const limit = CHATS_IN_A_PAGE + 1;
      const chats = await chat.listAll({ limit, after: after as ListedChat | undefined });
      return { chats: chats.slice(0, CHATS_IN_A_PAGE), hasMore: chats.length === limit };
    },
    transcript: async (body): Promise<TranscriptView> =>
      transcriptOf(await read(body, MESSAGES_IN_A_PAGE), body.place === undefined),
    message: async (body): Promise<MessageItem> => wholeMessageOf(await read(body, 1)),
  };
}

function isPlace(value: unknown): value is Place {
  if (!isRecord(value)) return false;
  const { position, omits = 0, end = 0 } = value;
  return [position, omits, end].every((one) => Number.isSafeInteger(one) && Number(one) >= 0);
}
