/** A mistake in how the command was used. Its message says what to do, and is shown with no stack. */
export class UsageError extends Error {}
