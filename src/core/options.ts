import type Anthropic from '@anthropic-ai/sdk';
import type { Awaitable } from './async';
import type { ToolContext } from './calls/context';

/** Any class, whatever its constructor takes. */
export type Class<T = object> = abstract new (...args: never[]) => T;

/** The part of [Standard Schema](https://standardschema.dev) that a host reads. */
export interface StandardSchema<Output = unknown> {
  readonly '~standard': {
    readonly version: 1;
    readonly vendor: string;
    readonly validate: (value: unknown) => unknown;
    readonly types?: { readonly output: Output } | undefined;
  };
}

/** A parameter's type. `Object` is a free-form object, and `'json'` any value. */
type ParamType =
  | StringConstructor
  | NumberConstructor
  | BooleanConstructor
  | DateConstructor
  | ObjectConstructor
  | 'integer'
  | 'json'
  | Class
  | readonly [ParamType]
  | (() => ParamType | readonly ParamType[]);

/** A value that an enum can hold. */
export type EnumValue = string | number | boolean | null;

/** The options of `@Param`. */
export interface ParamOptions {
  description?: string;
  /** Needed where nothing else settles the type: for arrays and unions, and under tsx or esbuild. */
  type?: ParamType;
  /** The allowed values, as a list or a TypeScript enum. With an array type, it restricts the items. */
  enum?: readonly EnumValue[] | Record<string, string | number>;
  /** Claude may leave it out. */
  optional?: boolean;
  /** Claude may send null, and the method gets null. */
  nullable?: boolean;
  /** Used when Claude leaves it out, and shown in the schema. */
  default?: unknown;
  /** class-validator decorators, such as `[Min(1), Max(50)]`. */
  rules?: readonly ((target: object, property: string) => void)[];
}

/** The options of `@Param` on a field. */
export interface FieldOptions extends ParamOptions {
  /** The name that Claude sees. Default: the field's. */
  name?: string;
}

/** What a field holds, inside any arrays. */
type Item<V> = V extends readonly (infer Inner)[] | ReadonlySet<infer Inner> ? Item<Inner> : V;

/** One entry of {@link FieldOverrides}. `V` is the field's type, and `C` the app's context. */
export interface FieldOverride<V = unknown, C = unknown> extends FieldOptions {
  /** The app sets the field, and Claude is not offered it. The value is still validated. */
  value?(this: void, ctx: ToolContext<C>): Awaitable<V | null>;
  /** Changes the fields of the class that this field holds. */
  fields?: FieldOverrides<unknown extends V ? Record<string, unknown> : Item<NonNullable<V>>, C>;
}

/**
 * Changes a DTO's fields for one tool, without editing the DTO. `false` hides a field from Claude.
 *
 * @example
 * ```ts
 * fields: {
 *   tags: { type: [String], description: 'Labels' },
 *   role: false,
 *   ownerId: { value: (ctx) => ctx.context.userId },
 * }
 * ```
 */
export type FieldOverrides<I = Record<string, unknown>, C = unknown> = {
  [K in Extract<keyof I, string>]?: false | FieldOverride<I[K], C>;
};

/** The options of `@Tool`. `I` is the checked input, and `C` the app's context. */
export interface ToolOptions<I = Record<string, unknown>, C = unknown> {
  /** Default: the method's or class's name in snake_case. */
  name?: string;
  /** What the tool does and when to use it. Required, unless a parent class gave one. */
  description?: string;
  /** A class-validator DTO or a Standard Schema. The method gets `(input, ctx)`. */
  input?: Class<I> | StandardSchema<I>;
  /** class-validator's groups, for the input. */
  validationGroups?: readonly string[];
  /** Changes, hides or sets fields of the input, for this tool only. */
  fields?: FieldOverrides<I, C>;
  /** Offers only the fields that have a class-validator rule or `@Param`. Default: the host's. */
  whitelist?: boolean;
  /** Makes every `@IsOptional` field nullable, so that null can clear it. Default: the host's. */
  keepNull?: boolean;
  /** Keeps only this DTO's decorated properties, at every depth, of the result or of each item. */
  returns?: Class;
  /** Only `false` skips approval. If the function throws, nothing runs. */
  needsApproval?: boolean | ((input: I, ctx: ToolContext<C>) => Awaitable<boolean>);
  /** An approval that comes later than this after it was asked for is a denial. Default: the host's. */
  approvalTimeoutMs?: number;
  /** A DTO or a Standard Schema. The conversation's owner may complete a deferred call with such a value. */
  answer?: Class | StandardSchema;
  /** Only `true` enables the tool. It is asked for each listing and each call, as is a parent class's. */
  isEnabled?: (context: C) => boolean;
  /** Default: the host's. */
  timeoutMs?: number;
  /** Default: the host's. */
  maxResultChars?: number;
  /** Runs alone, in reply order. */
  sequential?: boolean;
  /** Safe to run again after a crash, or for middleware to retry. */
  idempotent?: boolean;
  /** Changes nothing, so it need not wait behind an approval, and an invalid `null` or `""` is left out. */
  readOnly?: boolean;
  /** Claude goes on while it runs, and gets the result later. The default timeout is then one hour. */
  background?: boolean;
  /** If it succeeds, the run ends once the other calls of its reply are answered. */
  endsRun?: boolean;
  /** The API's `strict`. The schema is lowered to the strict subset; every rule is still enforced. */
  strict?: boolean;
  /** The API's `input_examples`, by wire names. They are checked when the host is built. */
  inputExamples?: readonly Record<string, unknown>[];
  /** The API's `defer_loading`. */
  deferLoading?: boolean;
  /** The API's `cache_control`. */
  cacheControl?: Anthropic.CacheControlEphemeral;
  /** The API's `allowed_callers`. */
  allowedCallers?: Readonly<Anthropic.Tool['allowed_callers']>;
  /** The API's `eager_input_streaming`. */
  eagerInputStreaming?: boolean;
}
