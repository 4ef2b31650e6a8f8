import type { ToolView } from '../../protocol';

/** The tools that have every word of a query. Those whose names have them come first. */
export function search(tools: ToolView[], query: string): ToolView[] {
  const words = wordsOf(query).split(' ').filter(Boolean);
  if (words.length === 0) return tools;
  const hasAll = (text: string): boolean => words.every((word) => text.includes(word));
  const rankOf = ({ name, route = '', where, definition }: ToolView): number => {
    const title = wordsOf(name);
    if (title === words.join(' ')) return 0;
    if (hasAll(title)) return 1;
    const parameters = Object.keys((definition.input_schema as Schema)?.properties ?? {});
    const rest = [name, route, where, definition.description, ...parameters].join(' ');
    return hasAll(`${wordsOf(rest)} ${rest.toLowerCase()}`) ? 2 : -1;
  };
  return tools
    .map((tool) => ({ tool, rank: rankOf(tool) }))
    .filter(({ rank }) => rank >= 0)
    .sort((a, b) => a.rank - b.rank)
    .map(({ tool }) => tool);
}

type Schema = { properties?: object } | undefined;

/** So that `findOrder`, `find_order` and `Find order` are the same. */
function wordsOf(text: string): string {
  return text
    .replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2')
    .toLowerCase()
    .replace(/[\s_./:-]+/g, ' ')
    .trim();
}
