import { ToolDefinitionError } from './errors';

/**
 * Gathers what is wrong with a host's definition, so that one error can list it all. Each finding
 * names a place (a class and member), what is wrong there, and the fix.
 */
export class Problems {
  /** Likely mistakes. The host still builds, and warns of each. */
  readonly warnings = new Set<string>();
  /** Possible improvements, which only `toolhost check` lists. */
  readonly hints = new Set<string>();
  private readonly errors = new Set<string>();

  /** How many errors there are. */
  get size(): number {
    return this.errors.size;
  }

  /** Records a mistake that stops the host from building. */
  add(where: string, what: string, fix?: string): void {
    this.errors.add(describeProblem(where, what, fix));
  }

  /** Records one of the {@link warnings}. */
  warn(where: string, what: string, fix: string): void {
    this.warnings.add(describeProblem(where, what, fix));
  }

  /** Records one of the {@link hints}. */
  hint(where: string, what: string, fix: string): void {
    this.hints.add(describeProblem(where, what, fix));
  }

  /** Throws a `ToolDefinitionError` if there is any error. */
  throwIfAny(): void {
    if (this.errors.size > 0) throw new ToolDefinitionError([...this.errors]);
  }
}

/** One finding as a message. The fix may be left out if `what` already says it. */
export function describeProblem(where: string, what: string, fix?: string): string {
  return fix ? `${where}: ${what}. ${fix}.` : `${where}: ${what}.`;
}
