import { Transform } from 'class-transformer';
import * as cv from 'class-validator';
import { memoryLedger } from 'toolhost';
import { callTool, fakeClaude, reply, toolUse } from 'toolhost/testing';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { ask, stored } from '../../support/conversation';
import { dto, probe } from '../harness';
import { WAYS, type Fields } from './ways';

const CANNOT_CLEAR =
  'cannot be null. Leave it out to give no value; if you meant to clear it, this tool cannot';

describe.each(Object.entries(WAYS))('a write declared %s', (_, declare) => {
  describe.each([false, true])('nested: %p', (nested) => {
    const wrap = (row: object) => (nested ? { rows: [row] } : row);

    test.each<[Fields, object, string]>([
      [{ photo: 'string?' }, { photo: null }, `photo: ${CANNOT_CLEAR}`],
      [{ photoUrl: 'string?' }, { photo_url: null }, `photoUrl: ${CANNOT_CLEAR}`],
      [{ limit: 'integer=10' }, { limit: null }, `limit: ${CANNOT_CLEAR}`],
      [{ age: 'integer?' }, { age: '' }, 'age: expected an integer, got ""'],
      [{ email: 'email?' }, { email: '' }, 'email: '],
      [{ photo: 'string|null?' }, { picture: null }, 'picture: unknown key'],
      [{ photo: 'string|null?' }, { picture: '' }, 'picture: unknown key'],
      [{ aB: 'string|null?' }, { a_b: null, AB: 'x' }, 'a_b: unknown key'],
    ])('with %j refuses %j', async (fields, sent, problem) => {
      const [first] = await declare(fields, nested).problems(wrap(sent));
      expect(first).toContain(`${nested ? 'rows[0].' : ''}${problem}`);
    });

    test('gets the empty values that its fields take', async () => {
      const sent = wrap({ photo: null, note: '' });
      const tool = declare({ photo: 'string|null?', note: 'string?' }, nested);
      expect(await tool.value(sent)).toEqual(sent);
    });
  });
});

test('a hidden field cannot seem to be cleared', async () => {
  const tool = probe(dto({ role: [cv.IsOptional(), cv.IsString()] }), { fields: { role: false } });
  expect(await tool.problems({ role: null })).toEqual(['role: unknown key; this takes no keys']);
});

test('"" is transformed and validated as sent, also after an approval', async () => {
  class Contact {
    @Transform(({ value }) => value || null)
    @cv.IsOptional()
    @cv.IsEmail()
    email: string | null = 'nobody@example.com';
    @cv.IsOptional() @cv.IsNotEmpty() firstName?: string;
  }
  const tool = probe(Contact, { needsApproval: true }, { ledger: memoryLedger() });
  expect(await tool.problems({ firstName: '' })).toEqual([
    'firstName: should not be empty, got ""',
  ]);

  const { client } = fakeClaude([reply(toolUse('probe', { email: '' })), reply('Done.')]);
  const { pending, state } = await tool.host.run(client, ask());
  expect(pending[0]!.input).toEqual({ email: '' });
  await tool.host.resume(client, stored(state), { decisions: { [pending[0]!.id]: true } });
  expect(tool.received).toEqual([{ email: null }]);
});

test("an approver's null is not dropped", async () => {
  const tool = probe(dto({ photo: [cv.IsOptional(), cv.IsString()] }), { needsApproval: true });
  const approve = () => ({ approved: true, input: { photo: null } });
  const { content } = await callTool(tool.host, 'probe', { photo: 'a.png' }, { approve });
  expect(content).toContain(`photo: ${CANNOT_CLEAR}`);
  expect(tool.received).toEqual([]);
});

// Claude sent { name: 'Ada', photo: null, title: '', extra: null }, and that release dropped the last three.
describe('a call that the last release put up for approval', () => {
  class Profile {
    @cv.IsString() name!: string;
    @cv.IsOptional() @cv.IsString() photo?: string;
    @Transform(({ value }) => `${value}.`) @cv.IsNotEmpty() @cv.IsString() title: string = 'Dr';
  }
  const text = readFileSync(path.join(__dirname, '../fixtures/pending-with-empties.json'), 'utf8');

  test.each([
    [true, 'ok', [{ name: 'Ada', title: 'Dr' }]],
    [{ approved: true, input: { name: 'Bo', title: 'Dr' } }, 'ok', [{ name: 'Bo', title: 'Dr' }]],
    [false, 'rejected', []],
  ])('takes the decision %j', async (decision, outcome, received) => {
    const tool = probe(Profile, { needsApproval: true }, { ledger: memoryLedger() });
    const { client } = fakeClaude([reply('Done.')]);
    const { pending, state } = await tool.host.resume(client, JSON.parse(text));
    const decisions = { [pending[0]!.id]: decision };
    const { calls } = await tool.host.resume(client, state, { decisions });
    expect(calls[0]!.outcome).toBe(outcome);
    expect(tool.received).toEqual(received);
  });
});
