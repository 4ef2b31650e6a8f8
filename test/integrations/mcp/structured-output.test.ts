import { Exclude, Expose, Transform, Type } from 'class-transformer';
import { Min } from 'class-validator';
import { Content, Param, Tool, ToolError, ToolHost } from 'toolhost';
import { createMcpServer } from 'toolhost/mcp';
import { closeAll, connect, CURRENT, http, PREVIOUS, serveHttp } from './connections';
import { GIF } from './shop';

class Line {
  @Expose() sku!: string;
}

class OrderView {
  @Param({ description: 'The order number' }) id!: number;
  @Expose({ name: 'placed_at' }) placedAt!: Date;
  @Expose() @Type(() => Line) lines!: Line[];
  @Expose() @Type(() => OrderView) parent?: OrderView;
  @Expose() @Transform(({ value }) => value && `${value} EUR`) value!: number;
  @Expose({ groups: ['staff'] }) margin!: number;
  @Type(() => Object) extra?: object;
  @Exclude() cardNumber!: string;
}

const find = jest.fn();

class Orders {
  @Tool({ description: 'Finds.', returns: OrderView, maxResultChars: 300 })
  find() {
    return find();
  }

  @Tool({ description: 'Counts.', strict: true })
  count(@Param('limit', { rules: [Min(1)] }) limit: number) {
    return { limit };
  }
}

const order = {
  id: 1,
  placedAt: new Date(0),
  lines: [{ sku: 'a' }],
  value: 5,
  margin: 2,
  cardNumber: '4',
};
const seen = {
  id: 1,
  placed_at: '1970-01-01T00:00:00.000Z',
  lines: [{ sku: 'a' }],
  value: '5 EUR',
};

describe.each([CURRENT, PREVIOUS])('revision %s', (revision) => {
  let client: Awaited<ReturnType<typeof connect>>;
  let tools: any[];
  // The client validates each result against the outputSchema that it has listed.
  const call = () => client.callTool({ name: 'find' }, { toolDefinition: tools[0] });

  beforeAll(async () => {
    const host = new ToolHost([new Orders()]);
    client = await connect(http(await serveHttp(() => createMcpServer(host))), { revision });
    ({ tools } = await client.listTools());
  });
  afterAll(closeAll);

  test('outputSchema describes the visible fields, by the names that are sent', () => {
    const { properties } = tools[0].outputSchema;

    expect(Object.keys(properties).sort()).toEqual([
      '_value',
      'extra',
      'id',
      'items',
      'lines',
      'parent',
      'placed_at',
      'value',
    ]);
    expect(properties.id).toEqual({ description: 'The order number', type: ['number', 'null'] });
    expect(properties.lines.items.properties).toEqual({ sku: { type: ['string', 'null'] } });
  });

  test.each<[string, unknown, object]>([
    ['an object', order, seen],
    ['a list', [order], { items: [seen] }],
    ['a null field', { id: null }, { id: null }],
    ['a field of another type than declared', { id: 'A-1' }, { _value: { id: 'A-1' } }],
    ['null', null, { _value: null }],
    ['text', '1e3', { _value: '1e3' }],
    ['JSON in text', '{"id":1,"cardNumber":"4"}', { id: 1 }],
    [
      'an id that would be rounded',
      '{"id":12345678901234567891}',
      { _value: { id: '12345678901234567891' } },
    ],
    ['nothing', undefined, { _value: '(no output)' }],
    ['an object after a note', [Content.text('X-Total-Count: 1'), order], seen],
    ['an image', Content.image(GIF), {}],
  ])('%s', async (_name, value, structuredContent) => {
    find.mockReturnValue(value);

    expect((await call()).structuredContent).toEqual(structuredContent);
  });

  test('a result that the cap has cut is valid, and holds what the text holds', async () => {
    for (const value of [
      Array(50).fill(order),
      { ...order, lines: Array(99).fill({ sku: 'a' }) },
    ]) {
      find.mockReturnValue(value);
      const { content, structuredContent } = (await call()) as any;

      expect(content[0].text).toContain('left out');
      expect(JSON.stringify(structuredContent)).toContain(content[0].text);
    }
  });

  test('a withheld value is the marker in structuredContent too', async () => {
    find.mockReturnValue({ id: 1, extra: { apiKey: 'secret' } });
    const result = await call();

    expect(result.structuredContent).toEqual({ id: 1, extra: { apiKey: '[toolhost:withheld]' } });
    expect(JSON.stringify(result)).not.toContain('secret');
  });

  test('an error, and a tool without returns, have no structured content', async () => {
    find.mockRejectedValue(new ToolError('No such order.'));

    expect(await call()).not.toHaveProperty('structuredContent');
    expect(tools[1]).not.toHaveProperty('outputSchema');
    expect(await client.callTool({ name: 'count', arguments: { limit: 1 } })).not.toHaveProperty(
      'structuredContent',
    );
  });

  test("a strict tool's schema keeps the keywords that the Messages API does not allow", () => {
    expect(tools[1].inputSchema.properties.limit).toEqual({ type: 'number', minimum: 1 });
  });
});
