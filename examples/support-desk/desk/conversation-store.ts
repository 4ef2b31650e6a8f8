import type { PendingCall, RunState } from 'toolhost';
import { Raw, type QueryDeepPartialEntity, type Repository } from 'typeorm';
import { ShopError } from '../shop/shop-error';
import type { Conversation } from './conversation';

/** Keeps conversations between requests, and lets one request at a time continue each. */
export class ConversationStore {
  constructor(private readonly conversations: Repository<Conversation>) {}

  async create(customerId: number): Promise<number> {
    const { identifiers } = await this.conversations.insert({ customerId });
    return identifiers[0]?.id as number;
  }

  async get(where: { id: number; customerId?: number }): Promise<Conversation> {
    const conversation = await this.conversations.findOneBy(where);
    if (!conversation) throw new ShopError(`There is no conversation ${where.id}.`);
    return conversation;
  }

  waiting(): Promise<Conversation[]> {
    const pending = Raw((column) => `${column} <> '[]'`);
    return this.conversations.find({ where: { pending }, order: { id: 'ASC' } });
  }

  /** Stores `state`, unless another request has stored one since `conversation` was read. */
  async save(conversation: Conversation, state: RunState, pending: PendingCall[]): Promise<void> {
    const { id, revision } = conversation;
    // The lock: the row must still hold the revision that this request last saw.
    const changes = { state: JSON.stringify(state), revision: state.revision, pending };
    const { affected } = await this.conversations.update(
      { id, revision },
      changes as QueryDeepPartialEntity<Conversation>,
    );
    if (!affected) throw new ShopError('Another request has continued this conversation.');
    Object.assign(conversation, changes);
  }
}
