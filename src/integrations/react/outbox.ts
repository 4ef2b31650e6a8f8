import type { Part } from '../chat-types';
import { keysIn, newId, recall, remember } from './browser';

/** A message that the server is not known to have. */
export interface Unsent {
  id: string;
  parts: Part[];
  /** The id of the message that it replaces. */
  replaces?: string;
  /** It was edited while unsent, and the server may have its old words. */
  isEdited?: boolean;
  /** Why it is not sent again. */
  refusal?: string;
  /** Who wrote it, as a history names its `user`. */
  user?: string;
}

/** The outboxes of chats that the user has left while they held messages. */
const holders = new Map<string, Outbox>();

/** The keys of the outboxes that this page has taken up. */
const restored = new Set<string>();
/** By handler, the user of the last history that this page got. */
const lastUsers = new Map<string, string>();

const prefixOf = (api: string): string => `toolhost:unsent:${api}:`;

const FILES_LOST = 'Its files were too large to keep through a reload. Attach them again.';

/**
 * The unsent messages of a chat, in order. They are kept in `sessionStorage`, which outlives a reload
 * but leaves nothing for the computer's next user.
 */
export class Outbox {
  messages: readonly Unsent[] = [];

  private readonly key: string;
  private user: string | undefined;
  /** The messages that were written here before the chat's user was known. */
  private readonly early = new Set<string>();

  constructor(
    private readonly api: string,
    id: string,
  ) {
    this.key = prefixOf(api) + id;
  }

  /** The ids of the chats in which this user left messages unsent before a reload, and has not opened since. */
  stranded(): string[] {
    const prefix = prefixOf(this.api);
    const isDue = ({ user, refusal }: Unsent): boolean => user === this.user && !refusal;
    return keysIn('sessionStorage')
      .filter((key) => key.startsWith(prefix) && !restored.has(key))
      .map((key) => key.slice(prefix.length))
      .filter((id) => new Outbox(this.api, id).stored().some(isDue));
  }

  /** Notes who is signed in. Another user's messages are not shown or sent, but stay stored for them. */
  setUser(user: string): void {
    this.user = user;
    lastUsers.set(this.api, user);
    for (const one of this.messages) if (this.early.delete(one.id)) this.put(one);
    this.messages = this.messages.filter((one) => (one.user ?? user) === user);
  }

  /** Takes up what was left unsent: before a reload, or by an outbox of this page, which then sends no more. */
  restore(): void {
    const earlier = holders.get(this.key);
    if (earlier && earlier !== this) [this.messages, earlier.messages] = [earlier.messages, []];
    for (const id of earlier?.early ?? []) this.early.add(id);
    holders.delete(this.key);
    restored.add(this.key);
    this.messages = this.messages.reduce(withMessage, this.stored());
  }

  /** Notes that the page no longer shows the chat. */
  leave(): void {
    if (this.messages.length > 0) holders.set(this.key, this);
  }

  /** Adds a message, or changes the one that has its id. */
  put(given: Unsent): void {
    // Until the server has said who this is, it is most likely the user of the previous chat.
    const message = { ...given, user: this.user ?? lastUsers.get(this.api) };
    if (this.user === undefined) this.early.add(message.id);
    this.messages = withMessage(this.messages, message);
    if (this.store(withMessage(this.stored(), message))) return;
    const parts = message.parts.filter(({ type }) => type !== 'file');
    this.store(withMessage(this.stored(), { ...message, parts, refusal: FILES_LOST }));
  }

  /** Notes that the server has a message with this id. */
  confirm(id: string): void {
    const message = this.messages.find((one) => one.id === id);
    if (!message?.isEdited) return this.remove(id);
    const edit = { id: newId(), replaces: id, parts: message.parts, user: message.user };
    const change = (one: Unsent): Unsent => (one.id === id ? edit : one);
    this.messages = this.messages.map(change);
    this.store(this.stored().map(change));
  }

  remove(id: string): void {
    const isOther = (message: Unsent): boolean => message.id !== id;
    if (this.messages.every(isOther)) return;
    this.messages = this.messages.filter(isOther);
    this.store(this.stored().filter(isOther));
  }

  // Read for each change, since a chat that the user has left may still be sending.
  private stored(): Unsent[] {
    const stored = recall('sessionStorage', this.key);
    return Array.isArray(stored) ? stored : [];
  }

  private store(messages: readonly Unsent[]): boolean {
    return remember('sessionStorage', this.key, messages.length > 0 ? messages : undefined);
  }
}

function withMessage(messages: readonly Unsent[], message: Unsent): Unsent[] {
  return messages.some(({ id }) => id === message.id)
    ? messages.map((one) => (one.id === message.id ? message : one))
    : [...messages, message];
}
