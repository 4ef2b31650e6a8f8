// Each ends before any punctuation of the sentence around it.
const AFTER_SCHEME = /(?<=[a-z\d]:\/\/)[^\s"<>]*[^\s"<>.,;:!?)\]'`\\]/gi;
const QUERY_OF_PATH = /(?<=[\w/])\?[\w%.[\]-]+=(?:[^\s"<>]*[^\s"<>.,;:!?)\]'`\\])?/g;
const STARTS_WITH_HOST = /^(?:\[[^\]]*\]|[^:@/?#]*)(?::\d+)?(?:[/?#;]|$)/;
// A cluster's servers are listed with no space between them.
const NEXT_IN_LIST = /([,;|]'?[a-z][a-z\d+]{1,15}:\/\/)/i;
// A fragment may hold an OAuth token, and SQL Server's URLs list their settings after semicolons.
const PARAMETERS = /\?|[#;][\w%.-]+=/;

/** A text in which each URL has lost its credentials and its query. */
export function withoutUrlSecrets(text: string): string {
  return text.replace(AFTER_SCHEME, eachInList).replace(QUERY_OF_PATH, '');
}

function eachInList(urls: string): string {
  const parts = urls.split(NEXT_IN_LIST);
  // What follows a query may be a part of it.
  const last = parts.findIndex((part) => PARAMETERS.test(part));
  return parts
    .slice(0, last < 0 ? undefined : last + 1)
    .map((part, at) => (at % 2 === 0 ? hostAndPath(part) : part))
    .join('');
}

// `new URL` would not do: a URL is often quoted because it is malformed, as when a password holds `/`.
function hostAndPath(url: string): string {
  const rest = STARTS_WITH_HOST.test(url) ? url : url.slice(url.indexOf('@') + 1);
  const kept = rest.split(PARAMETERS, 1)[0]!;
  return rest === url ? kept : kept.slice(kept.lastIndexOf('@') + 1);
}
