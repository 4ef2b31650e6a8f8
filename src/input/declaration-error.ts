/** Why one field cannot be given a shape. The builder catches it, and goes on with the next field. */
export class DeclarationError extends Error {
  constructor(
    what: string,
    readonly fix: string,
  ) {
    super(what);
  }
}
