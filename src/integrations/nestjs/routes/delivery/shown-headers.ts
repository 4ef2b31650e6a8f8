import type { IncomingHttpHeaders } from 'node:http';
import { clip } from '../../../../core';

// Each says something that a body often leaves out. Any other may hold a secret, as Set-Cookie does.
const SHOWN: Record<string, (value: string) => string> = {
  Location: withoutSecrets,
  Link: (links) =>
    links.replace(/<([^<>]*)>/g, (_, url: string) => `<${withoutSecretParameters(url)}>`),
  'X-Total-Count': (count) => count,
  'Retry-After': (delay) => delay,
};
const SECRET_NAME =
  /sig|secret|passw|credential|session|jwt|^auth$|authoriz|(api|access|^).?key|^(.*(access|auth|id|refresh|security|private|api).?)?token$/i;
const MAX_VALUE_CHARS = 2000;

/** The headers of a response that Claude is shown, one on each line. Empty if it has none of them. */
export function shownHeaders(headers: IncomingHttpHeaders): string {
  const lines = Object.entries(SHOWN).flatMap(([name, show]) => {
    const value = headers[name.toLowerCase()];
    return value ? `${name}: ${clip(show(String(value)), MAX_VALUE_CHARS)}` : [];
  });
  return lines.join('\n');
}

/** A URL without its credentials, query and fragment. A signed link and a sign-in's redirect keep their secret there. */
export function withoutSecrets(location: string): string {
  return location.replace(/[?#].*/s, '').replace(/^([^/]*\/\/)[^/]*@/, '$1');
}

// A link to the next page is of no use without its query.
function withoutSecretParameters(url: string): string {
  const [, query = ''] = /^[^?#]*\?([^#]*)/.exec(url) ?? [];
  const kept = query.split('&').filter((pair) => pair && !SECRET_NAME.test(pair.split('=')[0]!));
  return withoutSecrets(url) + (kept.length > 0 ? `?${kept.join('&')}` : '');
}
