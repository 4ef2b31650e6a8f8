/** A path with no optional part: literal text, and the parameters between it. */
export type PathTemplate = readonly (string | { name: string })[];

// `{/:id}` in Express 5; `/:id?` in Express 4 and Fastify.
const OPTIONAL_PART = /(?<!\\)\{([^{}]*)\}|([/.]?:\w+)\?/;
// The `(\d+)` of `:id(\d+)`. The router applies it, so only the name matters here.
const CONSTRAINED_PARAMETER = /(:\w+)\((?:\\.|[^\\()]|\([^()]*\))*\)/g;
const TOKEN = /\\(.)|:(:)|:(\w+)|./g;
const PATTERN_CHARACTERS = '*+?()[]{}|';

/** Each form of a route's path, with and without its optional parts. None if it has a wildcard. */
export function pathTemplates(path: string): PathTemplate[] {
  const plain = path.replace(CONSTRAINED_PARAMETER, '$1');
  const optional = OPTIONAL_PART.exec(plain);
  if (optional) {
    const forms = ['', optional[1] ?? optional[2]!].map((part) =>
      pathTemplates(plain.replace(OPTIONAL_PART, () => part)),
    );
    return forms.some((form) => form.length === 0) ? [] : forms.flat();
  }
  const tokens = [...plain.matchAll(TOKEN)];
  if (tokens.some(([text]) => PATTERN_CHARACTERS.includes(text))) return [];
  return [
    tokens.map(([text, escaped, colon, name]) => (name ? { name } : (escaped ?? colon ?? text))),
  ];
}

/** The names of a template's parameters. */
export function parameterNames(template: PathTemplate): string[] {
  return template.flatMap((token) => (typeof token === 'string' ? [] : token.name));
}

/** The path, with each value encoded so that it stays inside its own segment. */
export function fillPath(template: PathTemplate, valueOf: (name: string) => string): string {
  const parts = template.map((token) =>
    typeof token === 'string' ? token : encodeURIComponent(valueOf(token.name)),
  );
  return parts.join('') || '/';
}
