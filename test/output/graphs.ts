/* oxlint-disable typescript/no-misused-spread -- copies that lose their class are the subject */
import 'reflect-metadata';
import { Exclude, Expose, Transform, Type } from 'class-transformer';
import fc from 'fast-check';

export const SECRET = 'planted-secret';

class Account {
  @Exclude() password = SECRET;
  @Expose({ name: 'display_name' }) name: unknown;
  @Transform(({ value }) => [value]) wrapped: unknown;
  @Expose({ groups: ['staff'] }) notes: unknown;
  @Expose() get hasName() {
    return this.name !== undefined;
  }
}
class Admin extends Account {
  @Exclude() token = SECRET;
}
@Exclude()
class Closed {
  internal = SECRET;
  @Expose() name: unknown;
}
class ClosedChild extends Closed {
  extra = SECRET;
}
class Holder {
  @Type(() => Account) name: unknown;
}
class Index {
  @Type(() => Account) name: Map<string, unknown> = new Map();
}
class Spreading extends Admin {
  toJSON() {
    return { ...this, nested: { ...this, name: 1, wrapped: 1, notes: 1 } };
  }
}
class Copying {
  name: unknown;
  toJSON() {
    return { name: this.name instanceof Account ? { ...this.name } : this.name };
  }
}

type Node = fc.Arbitrary<unknown>;
const size = { maxLength: 4 };
const key = fc.string({ maxLength: 5 }).map((text) => `k${text}`);

function instances(child: Node, ...types: (new () => object)[]) {
  const fields = fc.record(
    { name: child, wrapped: child, notes: fc.integer() },
    { requiredKeys: [] },
  );
  return fc
    .tuple(fc.constantFrom(...types), fields)
    .map(([type, values]) => Object.assign(new type(), values));
}

function graph(leaf: Node, more: (child: Node) => Node[]) {
  const { node } = fc.letrec((tie) => ({
    node: fc.oneof(
      { maxDepth: 5, depthSize: 'large' },
      leaf,
      fc.array(tie('node'), size),
      fc.array(tie('node'), size).map((items) => new Set(items)),
      fc.dictionary(key, tie('node'), { maxKeys: 4, noNullPrototype: true }),
      instances(tie('node'), Account, Admin, Closed),
      instances(tie('node'), Account).map((one) =>
        Object.assign(new Holder(), { name: [one, { ...one }] }),
      ),
      ...more(tie('node')),
    ),
  }));
  return fc.array(node, { minLength: 1, maxLength: 4 });
}

const scalar = fc.oneof(
  fc.string({ unit: 'grapheme' }),
  fc.double(),
  fc.date(),
  fc.constantFrom(true, false, null, undefined),
);

/** Graphs of only those things that bare `instanceToPlain` gets right. */
export const soundGraph = graph(scalar, () => []);

const anyText = fc.string({
  unit: fc.constantFrom('a', '"', '\n', '\u0001', '😀', '\ud83d', '\udc00'),
  maxLength: 200,
  size: 'max',
});
const oddity = fc.constantFrom<unknown>(
  10n ** 30n,
  Buffer.from('abc'),
  () => SECRET,
  Object.assign(new Error('No route'), { config: SECRET }),
  JSON.parse('{"__proto__":1,"constructor":2}'),
);

/** Graphs with all that it gets wrong too, and with cycles. */
export const wildGraph = graph(fc.oneof(scalar, anyText, oddity), (child) => [
  instances(child, ClosedChild, Spreading, Copying),
  instances(child, Admin).map((admin) => Object.assign(new Holder(), { name: admin })),
  instances(child, Admin).map((admin) =>
    Object.assign(new Index(), { name: new Map([['a', admin]]) }),
  ),
  fc.array(fc.tuple(fc.oneof(anyText, child), child), size).map((entries) => new Map(entries)),
  instances(child, Account, Spreading).map((parent) =>
    Object.assign(parent, { children: [{ parent }] }),
  ),
]);
