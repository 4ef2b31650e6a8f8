/** Why one field cannot be given a shape. The builder catches it, and goes on with the next field. */
export class DeclarationError extends Error {
  constructor(
    what: string,
    readonly fix: string,
  ) {
    super(what);
  }
}

const WIRE_NAME = /^[a-zA-Z0-9_.-]{1,64}$/;

/** Throws for a key that the API refuses in a schema. `fix` opens the advice. */
export function checkWireName(name: string, fix: string): void {
  if (WIRE_NAME.test(name) && name !== '__proto__') return;
  throw new DeclarationError(
    `the API does not take the name "${name}"`,
    `${fix} of 1 to 64 letters, digits, "_", "." or "-"`,
  );
}
