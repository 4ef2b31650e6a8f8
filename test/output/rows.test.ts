// Rows like the first of a list take a shorter path. Each row here must come out as it does alone.
import 'reflect-metadata';
import { Exclude, Expose, Transform, Type } from 'class-transformer';
import { jsonOf, make, textOf } from './returning';

class Row {
  id: unknown = 1;
  name: unknown = 'a';
  @Exclude() password = 'secret';
}
class Private extends Row {
  @Exclude() override name = 'secret';
}
class Masked extends Row {
  @Transform(() => '***') override name = 'secret';
}
class Computed extends Row {
  @Expose() get label() {
    return 'b';
  }
}
@Exclude()
class Closed {
  id = 'secret';
}
class Renamed {
  @Expose({ name: 'full_name' }) name?: string;
}
const row = (values: object) => Object.assign(new Row(), values);

describe.each<[string, unknown]>([
  ['an ordinary row', new Row()],
  ['escapes', row({ name: '"\n\ud800' })],
  ['other scalars', row({ id: NaN, name: null })],
  ['a date', row({ id: true, name: new Date(0) })],
  ['an unset first value', row({ id: undefined })],
  ['an unset last value', row({ name: undefined })],
  ['a nested entity', row({ name: new Row() })],
  ['another key', row({ more: 1 })],
  ['fewer keys', Object.assign(Object.create(Row.prototype), { id: 2 })],
  ['a plain object', { id: 1, name: 'a', password: 'public' }],
  ['a subclass', new Private()],
  ['a mask', new Masked()],
  ['a getter', new Computed()],
  ['a closed class', new Closed()],
  ['a renamed key', Object.assign(new Renamed(), { full_name: 'a' })],
  ['a toJSON', Object.defineProperty(new Row(), 'toJSON', { value: () => 'own' })],
  ["TypeORM's storage", row({ __has_password__: true })],
  ['an error', Object.assign(new Error('a'), { token: 'secret' })],
  ['no keys', {}],
  ['null', null],
])('%s', (_, item) => {
  test('is written in a list as it is alone', async () => {
    const [alone, first] = [await textOf([item]), await textOf([new Row()])].map((text) =>
      text.slice(1, -1),
    );
    expect(await textOf([item, item])).toBe(`[${alone},${alone}]`);
    expect(await textOf([new Row(), item])).toBe(`[${first},${alone}]`);
  });
});

test('raw rows keep to @Type and to returns', async () => {
  const rows = Array(3).fill({ id: 1, password: 'secret' });
  class Page {
    @Type(() => Row) rows!: object[];
  }
  class View {
    @Expose() id!: number;
  }
  expect(await jsonOf(make(Page, { rows }))).toEqual({ rows: Array(3).fill({ id: 1 }) });
  expect(await jsonOf(rows, { returns: View })).toEqual(Array(3).fill({ id: 1 }));
});

test('a row that is most of the list is cut, not dropped', async () => {
  const [, cut] = await jsonOf([new Row(), row({ name: 'x'.repeat(5000) })], {
    maxResultChars: 500,
  });
  expect(cut.name).toMatch(/^x+… \[/);
});
