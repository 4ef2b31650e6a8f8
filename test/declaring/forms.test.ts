import { IsInt, IsString, Max, Min } from 'class-validator';
import { Ctx, Param, prefixed, Tool, ToolHost, ToolParam, type ToolContext } from 'toolhost';
import { callTool } from 'toolhost/testing';

enum Status {
  Open = 'OPEN',
  Closed = 'CLOSED',
}

class Address {
  @Param({ description: 'The town' }) city!: string;
}

describe('one @Param per argument', () => {
  class Orders {
    @Tool('Finds orders.')
    findOrders(
      @Param('customer', 'Who ordered') customer: string,
      @Ctx() ctx: ToolContext<string>,
      @ToolParam('status', { enum: Status, optional: true }) status: Status | undefined,
      @Param('limit', { type: 'integer', default: 10, rules: [Min(1), Max(50)] }) limit: number,
      @Param('tags', { type: [String], default: [] }) tags: string[],
      @Param('to') to: Address,
    ) {
      return { customer, user: ctx.context, status, limit, tags, isAddress: to instanceof Address };
    }
  }
  const host = new ToolHost<string>([new Orders()]);

  test('emits the whole definition', () => {
    expect(host.tools('u1')).toEqual([
      {
        name: 'find_orders',
        description: 'Finds orders.',
        input_schema: {
          type: 'object',
          properties: {
            customer: { type: 'string', description: 'Who ordered' },
            status: { type: 'string', enum: ['OPEN', 'CLOSED'] },
            limit: { type: 'integer', minimum: 1, maximum: 50, default: 10 },
            tags: { type: 'array', items: { type: 'string' }, default: [] },
            to: {
              type: 'object',
              properties: { city: { type: 'string', description: 'The town' } },
              required: ['city'],
              additionalProperties: false,
            },
          },
          required: ['customer', 'to'],
          additionalProperties: false,
        },
      },
    ]);
  });

  test('passes each argument in its place', async () => {
    const result = await callTool(
      host,
      'find_orders',
      { to: { city: 'Oslo' }, customer: 'c' },
      { context: 'u1' },
    );
    expect(result.content).toBe(
      '{"customer":"c","user":"u1","limit":10,"tags":[],"isAddress":true}',
    );
  });
});

test('a DTO is the schema and the argument, with ctx after it', async () => {
  class RefundDto {
    @IsString() order!: string;
    @IsInt() cents!: number;
  }
  class Billing {
    @Tool({ description: 'Refunds.', input: RefundDto })
    refund(dto: RefundDto, ctx: ToolContext) {
      return [dto instanceof RefundDto, dto.cents, ctx.toolName];
    }
  }
  const host = new ToolHost([Billing]);
  expect(host.tools()[0]!.input_schema.required).toEqual(['order', 'cents']);
  expect((await callTool(host, 'refund', { order: 'a', cents: 5 })).content).toBe(
    '[true,5,"refund"]',
  );
});

test('a class tool is filled anew for each call', async () => {
  @Tool('Greets.')
  class SayHello {
    @Param({ name: 'first_name' }) name!: string;
    @Param() greeting: string = 'Hello';
    async run(@Ctx() ctx: ToolContext) {
      await Promise.resolve();
      return `${this.greeting}, ${this.name} (${ctx.toolName})`;
    }
  }
  const host = new ToolHost([SayHello]);
  const results = await Promise.all([
    callTool(host, 'say_hello', { first_name: 'A', greeting: 'Hi' }),
    callTool(host, 'say_hello', { first_name: 'B' }),
  ]);
  expect(results.map(({ content }) => content)).toEqual([
    'Hi, A (say_hello)',
    'Hello, B (say_hello)',
  ]);
});

test.each([
  ['getHTTPStatus', 'get_http_status'],
  ['listURLs', 'list_urls'],
  ['md5Sum', 'md5_sum'],
  ['already_snake', 'already_snake'],
])('%s is named %s', (method, name) => {
  class Tools {
    @Tool('Does it.') [method]() {}
  }
  expect(new ToolHost([Tools]).tools()[0]!.name).toBe(name);
});

describe('sources', () => {
  class Counter {
    #count: number;
    constructor(start = 0) {
      this.#count = start;
    }
    @Tool('Counts up.') next() {
      return ++this.#count;
    }
  }

  test('a class is made once', async () => {
    const host = new ToolHost([Counter]);
    await callTool(host, 'next');
    expect((await callTool(host, 'next')).content).toBe('2');
  });

  test('prefixed serves one class twice', async () => {
    const host = new ToolHost([prefixed('eu_', new Counter(10)), prefixed('us_', new Counter(20))]);
    expect(host.tools().map(({ name }) => name)).toEqual(['eu_next', 'us_next']);
    expect((await callTool(host, 'us_next')).content).toBe('21');
  });

  test.each([
    ['the instance', (real: Counter) => real],
    ['an empty object', () => ({})],
  ])('a proxy over %s is called through', async (_, targetFor) => {
    const real = new Counter();
    const get = (_: object, key: string) =>
      key === 'next' ? () => `proxied ${real.next()}` : Reflect.get(real, key);
    const host = new ToolHost([new Proxy(targetFor(real), { get })]);
    expect((await callTool(host, 'next')).content).toBe('proxied 1');
  });

  test('resolve gives the instance for each call, and builds class tools', async () => {
    @Tool('Scales.')
    class Scale {
      @Param() value!: number;
      constructor(private readonly factor: number) {}
      run() {
        return this.value * this.factor;
      }
    }
    const host = new ToolHost<number>([Counter, Scale], {
      resolve: async (target, context) => new (target as new (n: number) => object)(context),
    });
    expect((await callTool(host, 'next', {}, { context: 7 })).content).toBe('8');
    expect((await callTool(host, 'scale', { value: 2 }, { context: 7 })).content).toBe('14');
  });

  test('resolve may not give one class tool to two calls', async () => {
    @Tool('Echoes.')
    class Echo {
      @Param() text?: string = '';
      run() {
        return this.text;
      }
    }
    const singleton = new Echo();
    const host = new ToolHost([Echo], { resolve: () => singleton });
    await callTool(host, 'echo', { text: "another user's" });
    expect((await callTool(host, 'echo')).content).toBe(
      'Error: The call did not run: resolve must give a new Echo for each call.',
    );
  });
});

describe('a method wrapped by another decorator', () => {
  const Shout = (_: object, __: string, descriptor: PropertyDescriptor) => {
    const original = descriptor.value;
    descriptor.value = function (...args: unknown[]) {
      return original.apply(this, args).toUpperCase();
    };
  };
  const Bound = (_: object, __: string, { value }: PropertyDescriptor): any => ({
    configurable: true,
    get() {
      return value.bind(this);
    },
  });
  class Words {
    suffix = '!';
    @Shout @Tool('Inside.') inside(@Param('text') text: string) {
      return text + this.suffix;
    }
    @Tool('Outside.') @Shout outside(@Param('text') text: string) {
      return text + this.suffix;
    }
    @Tool('Bound.') @Bound @Shout bound(@Param('text') text: string) {
      return text + this.suffix;
    }
  }

  test.each(['inside', 'outside', 'bound'])('%s runs the wrapper', async (name) => {
    expect((await callTool(new ToolHost([Words]), name, { text: 'hi' })).content).toBe('HI!');
  });
});
