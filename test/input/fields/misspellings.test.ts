import * as cv from 'class-validator';
import { definitionProblems, dto, probe } from '../harness';

const optional = [cv.IsOptional(), cv.IsString()];
const User = dto({ role: optional, ownerId: optional }, 'User');
const value = () => 'u1';

describe('a key in fields that the DTO does not declare', () => {
  test.each([
    [
      { rol: false },
      'so the entry hides nothing. Instead, set fields: { role: false } on Tools.probe.',
    ],
    [{ admin: false }, 'so the entry hides nothing. Use one of role, ownerId, or remove the entry'],
    ...['ownrId', 'onwerId', 'owner_id', 'ownerIdd', 'ownarId'].map((key): [object, string] => [
      { [key]: { value } },
      'and Claude is still offered ownerId. Rename the entry to ownerId',
    ]),
  ])('is an error in %j', (fields, problem) => {
    expect(definitionProblems(User, { fields })).toEqual([
      expect.stringContaining(`User declares no such field, ${problem}`),
    ]);
  });

  test('is an error in a nested class', () => {
    const fields = { user: { type: User, fields: { rol: false } } };
    expect(definitionProblems(dto({ user: [cv.ValidateNested()] }), { fields })).toEqual([
      expect.stringContaining('set fields: { user: { fields: { role: false } } }'),
    ]);
  });

  test.each([
    ['tenantId', { value }],
    ['ownerIds', { value, type: String }],
  ])('may set the undecorated property %s', async (key, entry) => {
    expect(await probe(User, { fields: { [key]: entry } }).value({})).toEqual({ [key]: 'u1' });
  });
});

describe('validationGroups that no rule names', () => {
  const role = [cv.IsString({ groups: ['update'] })];

  test('are an error, since they would switch off every rule', () => {
    const input = dto({ cents: [cv.Max(100)], role });
    expect(definitionProblems(input, { validationGroups: ['updaet'] })).toEqual([
      'Tools.probe: no rule is in the validationGroups updaet, and they switch off the rules of cents. Use one of update, or remove validationGroups.',
    ]);
  });

  test('are allowed if each rule says when it applies', () => {
    const input = dto({ cents: [cv.Max(100, { always: true })], role });
    expect(definitionProblems(input, { validationGroups: ['create'] })).toEqual([]);
  });
});

describe('a context in the wrong place', () => {
  const { host } = probe(User, { isEnabled: (user: any) => !user?.isSuspended });
  const context = { isSuspended: true };

  test('makes tools throw', () => {
    expect(() => host.tools({ context })).toThrow('write tools(context), not tools({ context })');
    expect(host.tools({ ...context, context: 'billing' })).toEqual([]);
  });

  test('makes runnableTools throw', () => {
    expect(() => host.runnableTools(context as any)).toThrow(
      'there is no option "isSuspended". Use one of context,',
    );
    expect(host.runnableTools({ context })).toEqual([]);
  });
});
