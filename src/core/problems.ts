import { ToolDefinitionError } from './errors';
import { looseName } from './text';

/** Gathers a developer's mistakes, so that one error can list them all. */
export class Problems {
  private readonly found = new Set<string>();

  /** How many mistakes are noted. */
  get size(): number {
    return this.found.size;
  }

  /** Notes a mistake at `where` (class and member), with its fix. */
  add(where: string, what: string, fix: string): void {
    this.found.add(`${where}: ${what}. ${fix}.`);
  }

  /** Notes each key of `options` that is not `known`: a misspelt guard would silently not guard. */
  addUnknownOptions(where: string, options: object, known: readonly string[]): void {
    for (const key of Object.keys(options).filter((option) => !known.includes(option))) {
      const meant = known.find((option) => looseName(option) === looseName(key));
      this.add(
        where,
        `there is no option "${key}"`,
        `Use ${meant ?? `one of ${known.join(', ')}`}`,
      );
    }
  }

  /** Throws a `ToolDefinitionError` if any mistake was noted. */
  throwIfAny(): void {
    if (this.found.size > 0) throw new ToolDefinitionError([...this.found]);
  }
}
