import { useSyncExternalStore } from 'react';

/** The parts of the page. */
export type Section = 'tools' | 'findings' | 'conversations';

/** The address of a section, or of one tool or conversation in it. */
export function linkTo(section: Section, id?: string): string {
  // As JSON's escapes, since an id may hold half of a surrogate pair, which an address cannot.
  const query =
    id === undefined ? '' : new URLSearchParams({ id: JSON.stringify(id).slice(1, -1) });
  return `#${section}${query && `?${query}`}`;
}

/** What the address names. */
export function useRoute(): { section: Section; id?: string } {
  const [name, query] = useSyncExternalStore(onHashChange, () => location.hash.slice(1)).split('?');
  const section = name === 'findings' || name === 'conversations' ? name : 'tools';
  const id = new URLSearchParams(query).get('id');
  try {
    return { section, id: id === null ? undefined : JSON.parse(`"${id}"`) };
  } catch {
    return { section, id: id! };
  }
}

function onHashChange(listener: () => void): () => void {
  addEventListener('hashchange', listener);
  return () => removeEventListener('hashchange', listener);
}
