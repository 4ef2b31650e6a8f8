const PARAMETER_OPENER = /<(?:[\w-]{1,20}:)?parameter name=["']([^"'<>]{1,64})["']>/g;
const PARAMETER_CLOSER = /<\/(?:[\w-]{1,20}:)?parameter>/g;

const CALL_CLOSER = /<\/((?:[\w-]{1,20}:)?(?:parameter|invoke|function_calls))>$/;
const MAX_TAG_CHARS = 40;

/** Whether text ends in a tag that closes the tool call itself, and that the text never opened. */
export function endsInCallTags(text: string): boolean {
  const tag = text.includes('<') && CALL_CLOSER.exec(text.trimEnd().slice(-MAX_TAG_CHARS))?.[1];
  return tag ? !text.includes(`<${tag}`) : false;
}

/**
 * The absent parameter whose markup is inside this text. A model sometimes fails to close one
 * parameter, and the next one then ends up inside its value.
 */
export function swallowedParameter(
  name: string,
  text: string,
  absent: readonly string[],
): string | undefined {
  if (!text.includes('<')) return undefined;
  const lastCloser = [...text.matchAll(PARAMETER_CLOSER)].at(-1)?.index ?? -1;
  const openers = [...text.matchAll(PARAMETER_OPENER)];
  const endsInMarkup = text.trimEnd().endsWith('>') || (openers.at(-1)?.index ?? -1) > lastCloser;
  const opened = openers.map((match) => match[1]);
  const swallowed = absent.find((sibling) => endsInMarkup && opened.includes(sibling));
  if (swallowed) return swallowed;

  // The other spelling: `value</text><tag>…`, where nothing opened `<text>`.
  const closedAt = text.lastIndexOf(`</${name}>`);
  if (closedAt < 0 || text.includes(`<${name}`)) return undefined;
  const rest = text.slice(closedAt + `</${name}>`.length).trimStart();
  return absent.find((sibling) => rest.startsWith(`<${sibling}>`));
}
