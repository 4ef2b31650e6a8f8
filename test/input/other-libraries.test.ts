import { succeed } from '../support/processes';

// These libraries are ESM-only, which jest cannot load here. tsx reflects no types.
async function runFixture(name: string) {
  const args = ['--import', 'tsx', `test/input/fixtures/${name}.ts`];
  const env = { TSX_TSCONFIG_PATH: 'test/input/fixtures/tsconfig.json' };
  return JSON.parse(await succeed(process.execPath, args, { env }));
}

describe("Nest's helpers", () => {
  let reports: any;
  beforeAll(async () => {
    reports = await runFixture('nest');
  });

  describe.each(['@nestjs/mapped-types', '@nestjs/swagger'])('from %s', (library) => {
    test('PartialType keeps rules, @Param, names, transforms and initialisers', () => {
      const { schema, answers, faults } = reports[library].partial;
      expect(faults).toEqual([]);
      expect(schema.required).toEqual(['id']);
      expect(schema.properties.name).toEqual({
        type: 'string',
        minLength: 2,
        description: 'Full name',
      });
      expect(answers).toEqual([
        { id: 1, name: 'Al', age: 18 },
        'Error: Invalid input\nhome.city: is required',
      ]);
    });

    test('PartialType works without skipNullProperties', () => {
      const { schema, answers } = reports[library].neverNull;
      expect(schema.required).toBeUndefined();
      expect(answers).toEqual([{ age: 18 }, expect.stringContaining('name: must be longer')]);
    });

    test("PartialType drops @Param's default, and PickType keeps it", () => {
      expect(reports[library].defaults).toEqual([{}, { size: 2 }, {}, { size: 25 }]);
    });

    test('PartialType does not open a field of another group', () => {
      expect(reports[library].otherGroup.answers[0]).toContain('role: unknown key');
    });

    test('PickType, OmitType and IntersectionType choose the fields', () => {
      const { pick, omit, both } = reports[library];
      expect([pick, omit, both].map(({ schema }) => Object.keys(schema.properties))).toEqual([
        ['name'],
        ['home', 'age'],
        ['city', 'name'],
      ]);
      expect(pick.answers[0]).toContain('age: unknown key');
    });
  });

  test('@ApiProperty gives descriptions, readOnly, nullable, and a type if nothing else does', () => {
    const { order, patch } = reports.documented;
    expect(order.schema.required).toEqual(['code', 'tags', 'lines']);
    expect(order.schema.properties).toEqual({
      code: { type: 'string', description: 'On the receipt' },
      note: { type: ['string', 'null'] },
      tags: { type: 'array', items: { type: 'string' } },
      lines: { type: 'array', items: expect.objectContaining({ required: ['quantity'] }) },
      flags: { type: 'array', items: { type: 'string', enum: ['a', 'b'] } },
      meta: { type: 'object' },
    });
    expect(patch.schema).toEqual({ ...order.schema, required: undefined });
    expect(patch.answers).toEqual([
      { note: null },
      expect.stringContaining('code: cannot be null'),
    ]);
  });
});

test('ArkType is an input, strict or not', async () => {
  const reports = await runFixture('arktype');
  expect(reports).toHaveLength(2);
  for (const { schema, faults, answers } of reports) {
    expect(faults).toEqual([]);
    expect(schema).toMatchObject({ required: ['userId'], additionalProperties: false });
    expect(answers).toEqual([
      { userId: 'U', limit: 10, item: { state: 'OPEN', done: true } },
      expect.stringContaining('other: unknown key'),
      'Error: Invalid input\nlimit: must be at least 1, got -7',
      expect.stringMatching(/\nemail: .*[^x]x{1,80}[^x]/),
    ]);
  }
});

// Jest would hide an unhandled rejection, which ends a real process.
test("a promise that the app's input code rejects gives an error result", async () => {
  const answers = Object.entries(await runFixture('rejections'));
  expect(answers).toHaveLength(16);
  expect(answers.filter(([, answer]) => !String(answer).startsWith('Error: '))).toEqual([]);
});
