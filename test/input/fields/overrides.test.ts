import { Transform, Type } from 'class-transformer';
import * as cv from 'class-validator';
import { Param, Tool, ToolHost, type ToolContext } from 'toolhost';
import { callTool } from 'toolhost/testing';
import { z } from 'zod';
import { definitionProblems, dto, probe } from '../harness';

class UpdateUser {
  @cv.IsOptional() @cv.IsArray() tags?: string[];
  @cv.IsOptional() @cv.IsString() comment?: string;
  @cv.IsOptional() @cv.IsIn(['user', 'admin']) role: string = 'user';
  @cv.MinLength(3) ownerId!: string;
}
const owner = { ownerId: { value: () => 'u-1' } };

describe('fields', () => {
  test("takes @Param's options, for one tool only", async () => {
    const tags = {
      type: [String],
      description: 'Labels',
      name: 'labels',
      rules: [cv.ArrayMaxSize(1)],
    };
    const tool = probe(UpdateUser, { fields: { tags, comment: { nullable: true }, ...owner } });
    expect(tool.schema.required).toBeUndefined();
    expect(tool.schema.properties.labels).toEqual({
      type: 'array',
      items: { type: 'string' },
      maxItems: 1,
      description: 'Labels',
    });
    expect(await tool.value({ labels: ['a'], comment: null })).toMatchObject({
      tags: ['a'],
      comment: null,
    });
    expect(await tool.problems({ labels: ['a', 'b'] })).toHaveLength(1);
    expect(probe(UpdateUser).schema.properties.tags).toEqual({ type: 'array', items: {} });
  });

  test('makes a field optional, or required', () => {
    const fields = { ownerId: { optional: true }, comment: { optional: false } };
    expect(probe(UpdateUser, { fields }).schema.required).toEqual(['comment']);
  });

  test('hides a field, which keeps its initialiser or default', async () => {
    const tool = probe(UpdateUser, { fields: { role: false, ...owner } });
    expect(await tool.problems({ role: 'admin' })).toEqual([
      'role: unknown key; the keys are "tags", "comment"',
    ]);
    expect((await tool.value({})).role).toBe('user');
    const Paged = dto({ q: [cv.IsString()], size: [Param({ default: 5 })] });
    expect(await probe(Paged, { fields: { size: false } }).value({ q: '' })).toEqual({
      q: '',
      size: 5,
    });
  });

  test('hides a field of a class that holds itself at every depth', async () => {
    const Node: Function = dto({
      admin: [cv.IsOptional(), cv.IsBoolean()],
      next: [cv.IsOptional(), cv.ValidateNested(), Type(() => Node)],
    });
    const tool = probe(Node, { fields: { admin: false } });
    expect(await tool.problems({ next: { next: { admin: true } } })).toEqual([
      'next.next.admin: unknown key; the keys are "next"',
    ]);
  });

  test('changes a nested class in one place only', async () => {
    const Line = dto({ sku: [cv.IsString()], price: [cv.IsInt()] });
    const Order = dto({ lines: [cv.IsArray(), Type(() => Line)], gift: [Type(() => Line)] });
    const tool = probe(Order, { fields: { lines: { fields: { price: { value: () => 9 } } } } });
    const gift = { sku: 'g', price: 0 };
    expect(await tool.value({ lines: [{ sku: 'a' }, { sku: 'b' }], gift })).toEqual({
      lines: [
        { sku: 'a', price: 9 },
        { sku: 'b', price: 9 },
      ],
      gift,
    });
  });

  test.each([
    [
      { ownerId: false },
      '(fields.ownerId): it hides a required field, so no call could pass. Instead, set fields: { ownerId: { value: (ctx) => … } } on Tools.probe.',
    ],
    [{ role: true }, '(fields.role): it is not valid. Make it false or an object of options.'],
    [{ role: { Nullable: true } }, '(fields.role): there is no option "Nullable". Use nullable.'],
    [{ role: { value: 'admin' } }, '(fields.role): the option value must be a function.'],
    [
      { role: { fields: { a: false } } },
      '(fields.role.a): the input has no such field. Remove the entry.',
    ],
  ])('%j is a definition error', (fields, problem) => {
    expect(definitionProblems(UpdateUser, { fields })).toEqual([`Tools.probe ${problem}`]);
  });

  test('a misspelt key that the compiler did not see is reported', () => {
    expect(definitionProblems(UpdateUser, { fields: { roel: false } })).toEqual([
      expect.stringContaining('(fields.roel): UpdateUser declares no such field'),
    ]);
    class Tools {
      @Tool({ description: 'A.', fields: { limt: false } })
      search(@Param('limit', { default: 5 }) _limit: number) {}
    }
    expect(() => new ToolHost([Tools])).toThrow(
      '(fields.limt): the input has no such field. Use one of limit.',
    );
  });
});

describe.each([
  ['a DTO', UpdateUser],
  [
    'a Standard Schema',
    z.looseObject({ comment: z.string().optional(), ownerId: z.string().min(3) }),
  ],
])('a value from the context, in %s,', (_, input: any) => {
  class Users {
    @Tool({
      description: 'Updates a user.',
      input,
      inputExamples: [{ comment: 'a' }],
      fields: { ownerId: { value: async (ctx: ToolContext<any>) => ctx.context.userId } },
    })
    update(user: any) {
      return user.ownerId;
    }
  }
  const host = new ToolHost<any>([Users]);
  const call = async (userId: unknown, sent = {}) =>
    (await callTool(host, 'update', sent, { context: { userId } })).content;

  test('reaches the method, and Claude can neither see nor set it', async () => {
    expect(JSON.stringify(host.tools({}))).not.toContain('ownerId');
    expect(await Promise.all([call('u-1'), call('u-2')])).toEqual(['u-1', 'u-2']);
    expect(await call('u-1', { ownerId: 'u-2' })).toContain('ownerId: unknown key');
  });

  test.each([
    ['zq', /Invalid input\nownerId/],
    [7654, /wrong type|expected string/],
    [undefined, /did not run: The app's value for ownerId is undefined/],
  ])('is validated, and never quoted: %p', async (userId, message) => {
    expect(await call(userId)).toMatch(message);
    expect(await call(userId)).not.toMatch(/zq|7654/);
  });
});

test('a value from the context may fill an undecorated property, and is transformed', async () => {
  const Note = dto({
    text: [cv.IsString()],
    code: [Transform(({ value }) => value.trim()), cv.IsString()],
  });
  const fields = { authorId: { value: () => 7 }, code: { value: () => ' a ' } };
  expect(await probe(Note, { fields }).value({ text: '' })).toEqual({
    text: '',
    code: 'a',
    authorId: 7,
  });
});

test('a Standard Schema takes a description or false, and no other change', async () => {
  const input = z.object({ q: z.string(), size: z.int().default(5) });
  const tool = probe(input, { fields: { q: { description: 'Words' }, size: false } });
  expect(tool.schema.properties).toEqual({ q: { type: 'string', description: 'Words' } });
  expect(await tool.value({ q: 'a' })).toEqual({ q: 'a', size: 5 });
  expect(definitionProblems(input, { fields: { q: false, size: { nullable: true } } })).toEqual([
    expect.stringContaining('(fields.q): it hides a required field'),
    expect.stringContaining('(fields.size): with a Standard Schema, an entry can only be'),
  ]);
});

describe('whitelist', () => {
  const unruled = () => [Type(() => Boolean)];
  const Inner = dto({ n: [cv.IsInt()], isAdmin: unruled() });
  const Dto = dto({
    allowed: [cv.Allow(), Type(() => String)],
    declared: [Param({ type: String, optional: true })],
    inner: [cv.IsOptional(), cv.ValidateNested(), Type(() => Inner)],
    isAdmin: unruled(),
  });

  test.each([
    [{}, {}, true],
    [{ whitelist: true }, {}, false],
    [{}, { whitelist: true }, false],
    [{ whitelist: false }, { whitelist: true }, true],
  ])('on the tool %j and the host %j', async (onTool, onHost, isOffered) => {
    const tool = probe(Dto, onTool, onHost);
    expect((await tool.send({ allowed: 'a', declared: 'b' })).ok).toBe(true);
    expect((await tool.send({ isAdmin: true })).ok).toBe(isOffered);
    expect((await tool.send({ inner: { n: 1, isAdmin: true } })).ok).toBe(isOffered);
  });
});

describe('keepNull', () => {
  test.each([
    [{}, {}, undefined],
    [{ keepNull: true }, {}, null],
    [{}, { keepNull: true }, null],
    [{ keepNull: false }, { keepNull: true }, undefined],
    [{ keepNull: true, fields: { comment: { nullable: false } } }, {}, undefined],
  ])('on the tool %j and the host %j', async (onTool, onHost, comment) => {
    const tool = probe(UpdateUser, onTool, onHost);
    expect(tool.schema.properties.comment.type).toEqual(
      comment === null ? ['string', 'null'] : 'string',
    );
    const { value, text } = await tool.send({ ownerId: 'u-1', comment: null });
    expect(value?.comment).toBe(comment);
    expect(text.includes('comment: cannot be null')).toBe(comment !== null);
    expect(await tool.problems({ ownerId: null })).toEqual([
      'ownerId: expected a string, got null',
    ]);
  });
});
