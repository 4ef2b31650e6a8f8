import { ToolDefinitionError } from './errors';

/** Something about a host's definition that does not stop it from building. */
export interface Finding {
  /** The host warns of each `warning`. Only `toolhost check` lists the other two. */
  level: 'warning' | 'hint' | 'skipped';
  message: string;
  /** The `where` of the tool that it is about, or else the place that the message names. */
  about: string;
}

/**
 * Gathers what is wrong with a host's definition, so that one error can list it all. Each finding
 * names a place (a class and member), what is wrong there, and the fix.
 */
export class Problems {
  /** Tools that share a DTO each have a copy of its findings. */
  readonly findings: Finding[] = [];
  readonly errors = new Set<string>();
  private tool: string | undefined;

  /** How many errors there are. */
  get size(): number {
    return this.errors.size;
  }

  /** Records a mistake that stops the host from building. */
  add(where: string, what: string, fix?: string): void {
    this.errors.add(describeProblem(where, what, fix));
  }

  /** Records a likely mistake. */
  warn(where: string, what: string, fix: string): void {
    this.note('warning', where, describeProblem(where, what, fix));
  }

  /** Records a possible improvement. */
  hint(where: string, what: string, fix: string): void {
    this.note('hint', where, describeProblem(where, what, fix));
  }

  /** Records a finding whose message is complete. */
  note(level: Finding['level'], where: string, message: string): void {
    this.findings.push({ level, message, about: this.tool ?? where });
  }

  /** Builds one tool. The findings on the way, which may name only a DTO's field, are about that tool. */
  about<T>(tool: string, build: () => T): T {
    this.tool = tool;
    try {
      return build();
    } finally {
      this.tool = undefined;
    }
  }

  /** Throws a `ToolDefinitionError` if there is any error. */
  throwIfAny(): void {
    if (this.errors.size > 0) throw new ToolDefinitionError([...this.errors]);
  }
}

/** The messages of one level, each once. */
export function messagesOf<F extends { level: string; message: string }>(
  findings: readonly F[],
  level: F['level'],
): string[] {
  return [...new Set(findings.filter((one) => one.level === level).map((one) => one.message))];
}

/** One finding as a message. The fix may be left out if `what` already says it. */
export function describeProblem(where: string, what: string, fix?: string): string {
  return fix ? `${where}: ${what}. ${fix}.` : `${where}: ${what}.`;
}
