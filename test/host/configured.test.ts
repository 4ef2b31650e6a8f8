import { betaMemoryTool } from '@anthropic-ai/sdk/helpers/beta/memory';
import { betaZodTool } from '@anthropic-ai/sdk/helpers/beta/zod';
import { configured, Param, prefixed, Tool, ToolHost } from 'toolhost';
import type { ToolInfo, ToolOptions } from 'toolhost';
import { callTool, fakeClaude, reply, toolUse } from 'toolhost/testing';
import { z } from 'zod';
import { question } from '../testing/requests';

type Options = Exclude<Parameters<typeof configured<any, any>>[1], false | Function>;

const paid = jest.fn((cents: number): unknown => `paid ${cents}`);
const sdkPay = betaZodTool({
  name: 'pay',
  description: 'Pays.',
  inputSchema: z.object({ cents: z.number() }),
  run: ({ cents }) => paid(cents) as string,
});

function payments(options: ToolOptions<any, any> = {}) {
  class Payments {
    @Tool({ description: 'Pays.', ...options })
    pay(@Param('cents') cents: number) {
      return paid(cents);
    }
  }
  return Payments;
}

@Tool('Pays.')
class Pay {
  @Param() cents!: number;
  run() {
    return paid(this.cents);
  }
}

const pay = async (source: object, cents: number, options = {}) =>
  (await callTool(new ToolHost([source]), 'pay', { cents }, options)).content;
const names = (source: object, context?: unknown) =>
  new ToolHost([source]).tools(context).map(({ name }) => name);
const over = (limit: number) => (input: any) => input.cents > limit;
const fail = () => {
  throw new Error('The rules are not loaded.');
};

afterEach(() => {
  paid.mockClear();
  jest.restoreAllMocks();
});

describe.each<[string, object]>([
  ['an instance', new (payments())()],
  ['a class', payments()],
  ['a class tool', Pay],
  ['an SDK tool', sdkPay],
  ['a list', [sdkPay]],
])('%s', (_name, source) => {
  test('gets approval, and the source itself is not changed', async () => {
    const guarded = configured(source, { needsApproval: over(100) });

    expect(await pay(guarded, 500)).toContain('needs approval');
    expect(paid).not.toHaveBeenCalled();
    expect(await pay(guarded, 5)).toBe('paid 5');
    expect(await pay(guarded, 500, { approve: () => true })).toBe('paid 500');
    expect(await pay(source, 500)).toBe('paid 500');
  });

  test('is hidden by isEnabled', async () => {
    const guarded = configured(source, { isEnabled: (role) => role === 'admin' });

    expect([names(guarded, 'admin'), names(guarded, 'guest')]).toEqual([['pay'], []]);
    expect(await pay(guarded, 5, { context: 'guest' })).toContain('No tool is named');
  });
});

describe.each<[string, 'overwrite' | 'transform', (schema: any) => object]>([
  [
    'an SDK tool',
    // betaZodTool itself refuses a schema with .transform().
    'overwrite',
    (inputSchema) =>
      betaZodTool({ name: 'pay', description: 'Pays.', inputSchema, run: () => paid(0) as string }),
  ],
  [
    'a method',
    'transform',
    (input) => {
      class Payments {
        @Tool({ description: 'Pays.', input }) pay() {
          return paid(0);
        }
      }
      return Payments;
    },
  ],
])('%s whose schema renames a key', (_name, method, sourceOf) => {
  const rename = ({ amount_cents }: { amount_cents?: number }) => ({ cents: amount_cents });
  const renaming = (schema: any) => schema[method](rename);
  const amount = renaming(z.object({ amount_cents: z.number() }));
  const call = async (schema: object, needsApproval: (input: any) => boolean, input: object) => {
    const host = new ToolHost([configured(sourceOf(schema), { needsApproval })]);
    return (await callTool(host, 'pay', input)).content;
  };
  const sent = { amount_cents: 500 };

  test.each<[string, object, (input: any) => any, object]>([
    ['at the top', amount, (input) => input, sent],
    ['in a list', z.object({ all: z.array(amount) }), ({ all }) => all[0], { all: [sent] }],
    [
      'in a record',
      z.object({ by: z.record(z.string(), amount) }),
      ({ by }) => by.a,
      { by: { a: sent } },
    ],
    [
      'of an open object',
      renaming(z.looseObject({ amount_cents: z.number() })),
      (input) => input,
      sent,
    ],
    [
      'that has a default',
      renaming(z.object({ amount_cents: z.number().default(500) })),
      (input) => input,
      {},
    ],
  ])('%s: a rule that reads the old name stops the call', async (_, schema, pick, input) => {
    expect(await call(schema, (all) => pick(all).amount_cents > 100, input)).toContain(
      'needsApproval reads "amount_cents", which the schema renames or removes. The parsed input\'s keys are: cents.',
    );
    expect(await call(schema, (all) => pick(all).cents > 100, input)).toContain('needs approval');
    expect(paid).not.toHaveBeenCalled();
    expect(await call(schema, (all) => pick(all).cents > 900, input)).toBe('paid 0');
  });
});

test('sets the name, description, deferral, cap and timeout', async () => {
  const host = new ToolHost([
    configured(sdkPay, {
      name: 'send',
      description: 'Sends.',
      deferLoading: true,
      maxResultChars: 10,
      timeoutMs: 5,
    }),
  ]);
  paid.mockReturnValueOnce('x'.repeat(50)).mockReturnValueOnce(new Promise(() => {}));

  expect(host.tools()).toMatchObject([
    { name: 'send', description: 'Sends.', defer_loading: true },
  ]);
  expect((await callTool(host, 'send', { cents: 1 })).content).toHaveLength(10);
  expect((await callTool(host, 'send', { cents: 1 })).content).toContain('timed out after 5 ms');
});

test('nests with prefixed, and a function can keep or drop each tool', () => {
  const both = [prefixed('eu_', sdkPay), prefixed('us_', payments({ readOnly: true }))];
  const choose = jest.fn((tool: ToolInfo) => (tool.name === 'eu_pay' ? false : undefined));

  expect(names(prefixed('bank_', configured(both, choose)))).toEqual(['bank_us_pay']);
  expect(choose).toHaveBeenLastCalledWith({ name: 'us_pay', description: 'Pays.', readOnly: true });
  expect(names(configured(both, (tool) => !tool.readOnly))).toEqual(['eu_pay']);
});

describe.each<[string, (own: Options, added: Options) => object]>([
  ["a tool's own", (own, added) => configured(payments(own), added)],
  ['an inner configured', (own, added) => configured(configured(sdkPay, own), added)],
])('never removes %s guard', (_name, layered) => {
  test.each<[Options['needsApproval'], Options['needsApproval'], string]>([
    [true, false, 'needs approval'],
    [true, undefined, 'needs approval'],
    [true, () => false, 'needs approval'],
    [false, true, 'needs approval'],
    [over(100), over(900), 'needs approval'],
    [over(900), async (input) => over(100)(input), 'needs approval'],
    [() => undefined as never, () => false, 'needs approval'],
    [fail, true, 'The rules are not loaded'],
    [true, fail, 'The rules are not loaded'],
    [over(900), over(800), 'paid 500'],
  ])('needsApproval %p and %p', async (own, added, result) => {
    expect(await pay(layered({ needsApproval: own }, { needsApproval: added }), 500)).toContain(
      result,
    );
  });

  test.each([
    [true, true, ['pay']],
    [false, true, []],
    [true, false, []],
    ['yes', true, []],
  ])('isEnabled %p and %p', (own, added, listed) => {
    expect(names(layered({ isEnabled: () => own as boolean }, { isEnabled: () => added }))).toEqual(
      listed,
    );
  });

  test.each([
    [undefined, true, 2],
    [false, true, 1],
    [true, false, 1],
  ])('idempotent %p and %p lets middleware run it %i times', async (own, added, runs) => {
    const host = new ToolHost([layered({ idempotent: own }, { idempotent: added })], {
      middleware: [async (_call, next) => (await next(), next())],
    });
    await callTool(host, 'pay', { cents: 1 });

    expect(paid).toHaveBeenCalledTimes(runs);
  });

  test.each<[Options, Options, number]>([
    [{}, { readOnly: true }, 1],
    [{ readOnly: false }, { readOnly: true }, 0],
    [{ readOnly: true }, { readOnly: false }, 0],
    [{ readOnly: true, sequential: true }, { sequential: false }, 0],
    [{ readOnly: true }, { sequential: true }, 0],
  ])('%j and %j: %i calls pass one that waits for approval', async (own, added, runs) => {
    const waiting = configured(sdkPay, { name: 'first', needsApproval: true });
    const { client } = fakeClaude([
      reply(toolUse('first', { cents: 1 }), toolUse('pay', { cents: 2 })),
    ]);
    const result = await new ToolHost([waiting, layered(own, added)]).run(client, question);

    expect(result.status).toBe('needs_approval');
    expect(paid).toHaveBeenCalledTimes(runs);
  });
});

test.each<[string, object, string]>([
  ['a misspelt guard', configured(sdkPay, { needs_approval: true } as never), 'Use needsApproval'],
  [
    'a guard of the wrong kind',
    configured(sdkPay, { isEnabled: false } as never),
    'must be a function',
  ],
  [
    'an async function',
    configured(sdkPay, (async () => fail()) as never),
    'the options are a promise',
  ],
  ['a function that throws', configured(sdkPay, fail), 'The rules are not loaded'],
  ['no options', configured(sdkPay, undefined as never), 'the options are not an object'],
  ['a source that was not awaited', configured(Promise.resolve(sdkPay), {}), 'Await it'],
  [
    'a new name for the memory tool',
    configured(betaMemoryTool({} as never), { name: 'm' }),
    'the API fixes',
  ],
  [
    'a guard spread onto an SDK tool',
    { ...sdkPay, needsApproval: true },
    'configured(source, { needsApproval',
  ],
  [
    'isEnabled spread onto an SDK tool',
    { ...sdkPay, is_enabled: fail },
    'configured(source, { isEnabled',
  ],
  [
    'a guard spread onto a wrapper',
    { ...prefixed('a_', sdkPay), sequential: true },
    'configured(source, { sequential',
  ],
  [
    'a limit spread onto an SDK tool',
    { ...sdkPay, timeoutMs: 5 },
    'timeoutMs has no effect when it is set on the source itself. Remove it, and wrap the source: configured(source, { timeoutMs',
  ],
  [
    'returns spread onto a wrapper',
    { ...prefixed('a_', sdkPay), returns: Object },
    'returns has no effect when it is set on the source itself. Remove it, and call the tool from a method with @Tool({ returns',
  ],
])('%s is a definition error', (_name, source, message) => {
  expect(() => new ToolHost([source])).toThrow(message);
});

test("the API's own fields, and options that are undefined, may be spread onto an SDK tool", () => {
  const source = { ...sdkPay, timeoutMs: undefined, needsApproval: undefined, defer_loading: true };
  const [definition] = new ToolHost([source]).tools();

  expect(definition).toMatchObject({ name: 'pay', defer_loading: true });
  expect(definition).not.toHaveProperty('timeoutMs');
});
