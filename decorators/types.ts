import type { FieldOverrides, ToolContext, ToolOptions } from '../src/core';

/** A prototype, as opposed to the class itself, which a static member's decorator gets. */
type Prototype = object & { prototype?: never };

/** What a standard decorator is told about a public instance member. */
type InstanceMember = { static: false; private: false };

/** With no DTO, `I` is only the part of the input that `needsApproval` reads, so it cannot type `fields`. */
export type OptionsWithoutInput<I, C> = Omit<ToolOptions<I, C>, 'fields'> & {
  input?: undefined;
  fields?: FieldOverrides<Record<string, unknown>, C>;
};

/** An argument through which a route's handler can get `I`: the input, or the whole request. */
type Carrying<Argument, I> = [I] extends [Argument]
  ? true
  : Argument extends { headers: unknown }
    ? true
    : never;

/** `unknown` if one of a handler's arguments can carry `I`, and otherwise `never`. */
type IfCarried<Args extends unknown[], I> = true extends {
  [K in keyof Args]: Carrying<Args[K], I>;
}[number]
  ? unknown
  : never;

/** `@Tool` on a method that takes `(input, ctx)`, or on a route's handler. */
export interface InputToolDecorator<I> {
  (
    method: (input: I, ctx: ToolContext<never>) => unknown,
    context: ClassMethodDecoratorContext & InstanceMember,
  ): void;
  <M extends (input: I, ctx: ToolContext<never>) => unknown>(
    target: Prototype,
    key: string,
    descriptor: TypedPropertyDescriptor<M>,
  ): void;
  <M extends (...args: never[]) => unknown>(
    target: Prototype,
    key: string,
    descriptor: TypedPropertyDescriptor<M> & IfCarried<Parameters<M>, I>,
  ): void;
}

/** `@Tool` on a Nest controller. */
export type ControllerDecorator = (target: abstract new (...args: never[]) => object) => void;

/** `@Tool` on a method, or on a class that has `run`. */
export interface ToolDecorator {
  (
    target: abstract new (...args: never[]) => { run(ctx: ToolContext<never>): unknown },
    context?: ClassDecoratorContext,
  ): void;
  (method: () => unknown, context: ClassMethodDecoratorContext & InstanceMember): void;
  <M extends (...args: never[]) => unknown>(
    target: Prototype,
    key: string,
    descriptor: TypedPropertyDescriptor<M>,
  ): void;
}

/** The values that a `type` option stands for. */
type ValueOfType<T> = T extends StringConstructor
  ? string
  : T extends NumberConstructor | 'integer'
    ? number
    : T extends BooleanConstructor
      ? boolean
      : T extends DateConstructor
        ? Date
        : T extends ObjectConstructor
          ? object
          : T extends readonly (infer Item)[]
            ? ValueOfType<Item>[]
            : T extends abstract new (...args: never[]) => infer Instance
              ? Instance
              : T extends () => infer Lazy
                ? ValueOfType<Lazy>
                : unknown;

/** `string` for `'a'`, and so on. */
type Widened<V> = V extends string
  ? string
  : V extends number
    ? number
    : V extends boolean
      ? boolean
      : never;

/** The values of a list or a TypeScript enum. */
type MemberOf<E> = Widened<E extends readonly (infer V)[] ? V : E[keyof E]>;

/** The values that `@Param`'s options may stand for; `unknown` if they do not say. */
export type ValueOf<O> = O extends { type: infer T }
  ? ValueOfType<T>
  : O extends { enum: infer E }
    ? MemberOf<E> | readonly MemberOf<E>[]
    : O extends { default: infer D extends string | number | boolean }
      ? Widened<D> | (D extends string ? Date : never)
      : unknown;

/** `void` if the two types agree. Otherwise an object type, which makes the decorator fail to compile. */
type Fits<Value, Declared> = [Value] extends [Declared]
  ? void
  : [NonNullable<Declared>] extends [Value extends (infer Item)[] ? readonly Item[] : Value]
    ? void
    : { error: 'The decorator does not match the declared type'; gives: Value; declared: Declared };

/** The declared type of a member; `unknown` for a private one, which the compiler does not show. */
type MemberType<T, K> = K extends keyof T ? T[K] : unknown;

/** A decorator for a method's argument, checked against the argument's declared type. */
export type ArgumentDecorator<Value> = <T extends object, K extends string, I extends number>(
  target: T & { prototype?: never },
  key: K,
  index: I,
) => Fits<Value, MemberType<T, K> extends (...args: infer Args) => unknown ? Args[I] : unknown>;

/** A decorator for a field, legacy or standard, checked against the field's declared type. */
export interface FieldDecorator<Value> {
  <This, Declared>(
    target: undefined,
    context: ClassFieldDecoratorContext<This, Declared> & InstanceMember,
  ): Fits<Value, Declared>;
  <T extends object, K extends string>(
    target: T & { prototype?: never },
    key: K,
    descriptor?: undefined,
  ): Fits<Value, MemberType<T, K>>;
}
