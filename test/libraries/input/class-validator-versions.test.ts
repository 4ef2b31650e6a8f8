import { SAMPLES } from '../../input/rules/rule-samples';

/** toolhost and the test harness, loaded afresh beside one version of class-validator. */
function beside(version: string | undefined) {
  jest.resetModules();
  // Every copy of class-validator would otherwise share the first one's storage.
  Reflect.deleteProperty(globalThis, 'classValidatorMetadataStorage');
  if (version)
    jest.doMock('class-validator', () => jest.requireActual(`class-validator-${version}`));
  else jest.dontMock('class-validator');
  const harness: typeof import('../../input/harness') = require('../../input/harness');
  return { ...harness, cv: require('class-validator'), Param: require('toolhost').Param };
}

async function outcomes({ cv, dto, probe, Param }: ReturnType<typeof beside>, names: string[]) {
  const all = [];
  for (const name of names) {
    const [args, valid, invalid, type] = SAMPLES[name]!;
    const tool = probe(
      dto({ v: [Param(type ? { type } : {}), cv[name](...args)] }),
      {},
      { repair: false },
    );
    all.push([
      name,
      tool.schema,
      (await tool.send({ v: valid })).ok,
      (await tool.send({ v: invalid })).ok,
    ]);
  }
  return all;
}

test('each rule of 0.14.0 has the schema and the verdicts that it has in 0.15', async () => {
  const old = beside('0.14');
  const names = Object.keys(SAMPLES).filter((name) => name in old.cv);
  expect(names.length).toBeGreaterThan(100);
  expect(names).not.toContain('IsISO6391');
  expect(await outcomes(old, names)).toEqual(await outcomes(beside(undefined), names));
});

test('0.14.0, which gives @IsOptional no name, still tells it from @ValidateIf', async () => {
  const { cv, dto, probe } = beside('0.14');
  const Dto = dto({
    note: [cv.IsOptional(), cv.MaxLength(3)],
    code: [cv.ValidateIf((object: any) => object.note), cv.MinLength(2)],
  });
  const tool = probe(Dto, { keepNull: true });
  expect(tool.schema.properties).toEqual({
    note: { type: ['string', 'null'], maxLength: 3 },
    code: { type: 'string', description: 'at least 2 characters' },
  });
  expect(await tool.value({ note: null })).toEqual({ note: null });
  expect(await tool.problems({ note: 'a' })).toEqual(['code: is required']);
});

test('0.13 gets an error that names it', () => {
  const { cv, dto, definitionProblems } = beside('0.13');
  expect(definitionProblems(dto({ v: [cv.IsString()] }))).toEqual([
    expect.stringMatching(
      /^class-validator: version 0\.13 .* Install class-validator 0\.14 or 0\.15\.$/,
    ),
  ]);
});
