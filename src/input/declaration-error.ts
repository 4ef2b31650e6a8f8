import type { Problems } from '../core';

/** Why an input, or one of its fields, cannot be described. The builder records it and goes on. */
export class DeclarationError extends Error {
  constructor(
    what: string,
    readonly fix: string,
    /** The `fields` entry that fixes it without editing the DTO. */
    readonly entry = "{ type: 'json' }",
  ) {
    super(what);
  }
}

/** What `build` gives, or undefined if it throws a `DeclarationError`, which is then recorded. */
export function recording<T>(where: string, problems: Problems, build: () => T): T | undefined {
  try {
    return build();
  } catch (error) {
    if (!(error instanceof DeclarationError)) throw error;
    problems.add(where, error.message, error.fix);
    return undefined;
  }
}

/** The `fields` option, as source text, that gives `entry` to the property at `path`. */
export function fieldsOption(path: readonly string[], entry: string): string {
  return path
    .map((key) => (/^[a-z_$][\w$]*$/i.test(key) ? key : JSON.stringify(key)))
    .reduceRight(
      (inner, key, depth) =>
        `fields: { ${key}: ${depth === path.length - 1 ? inner : `{ ${inner} }`} }`,
      entry,
    );
}

/** The nearest name that the API takes as a key in a schema. */
export function toWireName(name: string): string {
  return name === '__proto__' ? 'proto' : name.replace(/[^\w.-]/g, '_').slice(0, 64) || '_';
}

/** Throws for a key that the API refuses in a schema. `fix` is the start of the advice. */
export function checkWireName(name: string, fix: string): void {
  if (name === toWireName(name)) return;
  throw new DeclarationError(
    `the API does not take the name "${name}"`,
    `${fix} of 1 to 64 letters, digits, "_", "." or "-"`,
    `{ name: '${toWireName(name)}' }`,
  );
}
