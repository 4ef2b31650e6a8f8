import { useEffect, useMemo, useSyncExternalStore } from 'react';
import { PageList } from './page-list';
import type { ListOptions, ListView } from './page-list';

/** What `useConversationList` returns. */
export type ConversationList = ListView & { loadMore: () => void };

/**
 * The signed-in user's chats, newest first, kept up to date.
 *
 * @example
 * ```ts
 * const { chats } = useConversationList({ current: id });
 * ```
 */
export function useConversationList(options: ListOptions = {}): ConversationList {
  const list = useMemo(() => new PageList(options), [options.api]);
  useEffect(() => list.setOptions(options));
  const read = (): ListView => list.view;
  return { ...useSyncExternalStore(list.subscribe, read, read), loadMore: list.loadMore };
}
