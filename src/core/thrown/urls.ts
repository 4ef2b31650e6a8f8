// Each ends before any punctuation of the sentence around it.
const AFTER_SCHEME = /(?<=[a-z\d]:\/\/)[^\s"<>]*[^\s"<>.,;:!?)\]'`\\]/gi;
const QUERY_OF_PATH = /(?<=[\w/])\?[\w%.[\]-]+=(?:[^\s"<>]*[^\s"<>.,;:!?)\]'`\\])?/g;
const STARTS_WITH_HOST = /^(?:\[[^\]]*\]|[^:@/?#]*)(?::\d*)?(?:[/?#;]|$)/;
// A fragment may hold an OAuth token, and SQL Server's URLs list their settings after semicolons.
const PARAMETERS = /\?|[#;][\w%.-]+=/;

/** A text in which each URL has lost its credentials and its query. */
export function withoutUrlSecrets(text: string): string {
  return text.replace(AFTER_SCHEME, hostAndPath).replace(QUERY_OF_PATH, '');
}

// `new URL` would not do: a URL is often quoted because it is malformed, as when a password holds `/`.
function hostAndPath(url: string): string {
  const rest = STARTS_WITH_HOST.test(url) ? url : url.slice(url.indexOf('@') + 1);
  const kept = rest.split(PARAMETERS, 1)[0]!;
  return rest === url ? kept : kept.slice(kept.lastIndexOf('@') + 1);
}
