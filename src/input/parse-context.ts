import type { JsonObject, Repair, ToolContext } from '../core';
import { clip, parseJson } from '../core';
import { InputBudget } from './coerce/limits';
import { holdsMarker, quoteSent, WITHHELD_PROBLEM } from './coerce/lost-values';
import type { Path } from './types/json-values';
import type { Field } from './types/type-node';

const MAX_PROBLEMS = 20;
const MAX_PATH_CHARS = 200;
const MAX_LIST_CHARS = 1000;
const MAX_REPEATED_LIST_CHARS = 100;

/** What a call does with its input. Only a `readOnly` tool counts as a read. */
export type Access = 'read' | 'write';

/** One thing that is wrong with an input. */
export interface InputProblem {
  /** By wire names. Empty for the whole input. */
  path: string;
  message: string;
  /** What the app's own rule or transform threw. Its message may need masking. */
  thrown?: { error: unknown };
}

/** Keeps the values that fields take from their initialisers, for an approver. */
export interface InitialiserLog {
  readonly inputIfNoneWasShown: JsonObject | undefined;
  record(path: Path, field: Field, value: unknown): unknown;
  addTo(json: JsonObject): JsonObject;
}

/** The state of parsing one input: the current path, the repairs and problems, and the result. */
export class ParseContext {
  /** The repaired input with its defaults, as plain JSON. An approver reviews this. */
  json: JsonObject = {};
  /** What the method gets. */
  value: unknown;
  readonly repairs: Repair[] = [];
  /** The first problems. `problemCount` counts them all. */
  readonly problems: InputProblem[] = [];
  problemCount = 0;
  /** The values in `json` that came from initialisers. Set for a call that may need approval. */
  initialisers: InitialiserLog | undefined;
  readonly path: (string | number)[] = [];
  private readonly budget = new InputBudget();

  constructor(
    readonly toolName: string,
    readonly mayRepair: boolean,
    readonly ctx?: ToolContext,
    /** Undefined for a value that is no call's input, such as a default or a final answer. */
    private readonly access?: Access,
  ) {}

  /** The current path as text. */
  get where(): string {
    return pathText(this.path);
  }

  /** False if nothing that was counted against the limits is rounded or withheld. */
  get mayHoldLostValue(): boolean {
    return this.budget.sawLostValue;
  }

  /**
   * Whether `null` or `""` may be taken as a way to leave a key out. In a write it may mean "clear
   * this", and the call would report success for a change that it never made.
   */
  mayDrop(value: unknown): value is '' | null {
    return (value === null || value === '') && this.access !== 'write';
  }

  /** Whether a value is text that holds the marker of a withheld value, which no call may send. */
  isWithheld(value: unknown): boolean {
    return typeof value === 'string' && this.access !== undefined && holdsMarker(value);
  }

  /** Whether an input is within the limits. Records a problem if it is not. */
  withinLimits(input: unknown): boolean {
    const broken = this.budget.spend(input, 0);
    if (broken) this.fail(broken);
    return !broken;
  }

  /** The value in a JSON text, if repairs are allowed and it keeps within the limits. */
  parse(text: string): unknown {
    const value = this.mayRepair ? parseJson(text) : undefined;
    const broken = value !== undefined && this.budget.spendParsed(value, text, this.path.length);
    return broken ? this.fail(broken) : value;
  }

  /** Records a repair at the current path. False if repairs are off: the caller must then fail. */
  repair(kind: Repair['kind']): boolean {
    if (this.mayRepair) this.repairs.push({ path: this.where, kind });
    return this.mayRepair;
  }

  /** Records a problem. The message may be a function, since only the first few are shown. */
  fail(message: string | (() => string), path?: string, thrown?: { error: unknown }): undefined {
    if (++this.problemCount <= MAX_PROBLEMS) {
      const text = typeof message === 'string' ? message : message();
      this.problems.push({ path: path ?? this.where, message: text, thrown });
    }
    return undefined;
  }

  /** Records that a value has the wrong type. */
  mismatch(expected: string, value: unknown): undefined {
    if (this.isWithheld(value)) return this.fail(WITHHELD_PROBLEM);
    return this.fail(() => `expected ${expected}, got ${quoteSent(value)}`);
  }

  /** Values as a list for a message. A long list is cut, and is written only once. */
  list(values: Iterable<unknown>): string {
    const text = clip(
      Array.from(values, (value) => JSON.stringify(value)).join(', '),
      MAX_LIST_CHARS,
    );
    const isRepeat =
      text.length > MAX_REPEATED_LIST_CHARS &&
      this.problems.some(({ message }) => message.includes(text));
    return isRepeat ? 'those listed above' : text;
  }

  /** Runs `attempt`. If it records a problem, undoes what it recorded and gives undefined. */
  tentatively<T>(attempt: () => T): T | undefined {
    const { problemCount } = this;
    const repairCount = this.repairs.length;
    const result = attempt();
    if (this.problemCount === problemCount) return result;
    this.repairs.length = repairCount;
    this.problems.splice(problemCount);
    this.problemCount = problemCount;
    return undefined;
  }
}

/** A path as text: `items[0].name`. */
export function pathText(path: readonly (string | number)[]): string {
  const steps = path.map((step, at) =>
    typeof step === 'number' ? `[${step}]` : `${at > 0 ? '.' : ''}${clip(step)}`,
  );
  return clip(steps.join(''), MAX_PATH_CHARS);
}
