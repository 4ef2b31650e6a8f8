import { isObject, quote, ResumeError } from '../core';
import type { HostOptions, LoopState } from '../core';
import { guardOwner, PRINCIPAL_EXAMPLE, whenComplete } from '../host';
import type { ConversationData } from './log/document';

/** The key under which a `Conversations` keeps its host. */
export const HOST = Symbol.for('toolhost.host');

/** Throws unless the caller may use the conversation that has this state. */
export type OwnerGuard = (state: LoopState) => void;

/** The error for a context on a host that cannot tell whose it is. `subject` is what was given one. */
export function needsPrincipal(subject: string): TypeError {
  return new TypeError(
    `${subject} was given a context, but the host has no principal, so any user could read and continue any conversation. Give the host ${PRINCIPAL_EXAMPLE}, or principal: () => 'app' if all callers are to share them.`,
  );
}

/** The guard that admits only the owner of the conversation `id`. */
export function ownerGuard(host: HostOptions, id: string, context: unknown): OwnerGuard {
  return (state) =>
    guardOwner(host, state, context, `await chat.setOwner(${JSON.stringify(id)}, ownerId)`);
}

/** Whether a conversation has yet to be given `owner`. Throws if there is none, or it is another's. */
export function lacksOwner(
  saved: ConversationData | undefined,
  id: string,
  owner: string,
): saved is ConversationData {
  if (!saved) throw notFound(id);
  const { principal } = saved.state;
  if (principal === undefined) return true;
  if (principal === owner) return false;
  throw new ResumeError(
    'NOT_OWNER',
    `The conversation ${quote(id)} has another owner already, and an owner cannot be changed.`,
  );
}

/** The error for an id that no conversation has. */
export function notFound(id: string): ResumeError {
  return new ResumeError('NOT_FOUND', `There is no conversation with the id ${quote(id)}.`);
}

/** Whether a value is a `Conversations`, from any copy of this package. */
export function isConversations(value: unknown): boolean {
  return isObject(value) && HOST in value;
}

/** The host of a `Conversations`. */
export function hostOfChat(chat: object): object {
  return (chat as { [HOST]: object })[HOST];
}

/** Has `check` look at the options of a `Conversations`' host, as soon as they are known. */
export function checkHostOf(chat: object, check: (options: HostOptions) => void): void {
  whenComplete(hostOfChat(chat), ({ options }) => check(options));
}
