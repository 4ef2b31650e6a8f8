import 'reflect-metadata';
import { Expose, Transform, Type } from 'class-transformer';
import { IsString } from 'class-validator';
import { callTool } from 'toolhost/testing';
import { hostDoing, jsonOf } from '../returning';
import { collectWarnings, MARKER } from './warnings';

const warnings = collectWarnings();

test.each([
  'password',
  'password_hash',
  'HashedPassword',
  'API_KEY',
  'x-api-key',
  'clientSecret',
  'private_key',
  'accessToken',
  'refresh_token',
  'connectionString',
  'owner.passwordHash',
])('text under %s is withheld', async (name) => {
  expect(await jsonOf({ id: 1, [name]: 'planted' })).toEqual({ id: 1, [name]: MARKER });
});

test('other names, and values that are not text, are sent', async () => {
  const value = {
    nextPageToken: 'abc',
    token: 'the',
    hasPassword: true,
    has_password: 'yes',
    passwordChangedAt: '2026-01-01',
    password: { minLength: 8, hint: 'long' },
    apiKey: null,
    secret: false,
    accessToken: '',
    authorization: 'approved by the insurer',
    cookie: 'ginger',
  };
  expect(await jsonOf(value)).toEqual(value);
  expect(warnings).toEqual([]);
});

test('headers that hold credentials are withheld', async () => {
  const headers = { Authorization: 'Bearer planted', 'set-cookie': ['sid=planted'], accept: '*/*' };
  expect(await jsonOf(headers)).toEqual({
    Authorization: MARKER,
    'set-cookie': [MARKER],
    accept: '*/*',
  });
});

test("a column is known after its table's alias", async () => {
  expect(await jsonOf({ u_id: 1, u_password_hash: 'planted' })).toEqual({
    u_id: 1,
    u_password_hash: MARKER,
  });
});

test('it holds in an instance, a Map, a toJSON and a client', async () => {
  class Account {
    password = 'planted';
  }
  const client = { query() {}, end() {}, password: 'planted' };
  const values = [
    new Account(),
    new Map([['password', 'planted']]),
    { toJSON: () => ({ password: 'planted' }) },
    client,
  ];
  expect(await jsonOf(values)).toEqual(Array(4).fill({ password: MARKER }));
});

test('it holds for text that a value only turns into', async () => {
  class Settings {
    @Transform(async ({ value }) => value) password = 'planted';
    connectionString = new URL('postgres://app:planted@db/app');
    apiKey = new String('planted');
  }
  expect(await jsonOf(new Settings())).toEqual({
    password: MARKER,
    connectionString: MARKER,
    apiKey: MARKER,
  });
});

test('it holds in the later rows of a list whose first row has no text there', async () => {
  const rows = [null, 'planted', 'planted'].map((apiKey) => ({ id: 1, apiKey }));
  expect(await jsonOf(rows)).toEqual([null, MARKER, MARKER].map((apiKey) => ({ id: 1, apiKey })));
});

describe('a credential is shown', () => {
  class Grant {
    @Expose() accessToken = 'meant';
    @IsString() refreshToken = 'meant';
  }

  test('by @Expose, on an instance or under @Type, and by no other decorator', async () => {
    class Login {
      @Type(() => Grant) grant = { accessToken: 'meant', refreshToken: 'meant' };
    }
    const grant = { accessToken: 'meant', refreshToken: MARKER };
    expect(await jsonOf([new Grant(), new Login()])).toEqual([grant, { grant }]);
  });

  test('by returns', async () => {
    const row = { accessToken: 'meant', refreshToken: 'meant' };
    expect(await jsonOf(row, { returns: Grant })).toEqual(row);
    expect(warnings).toEqual([]);
  });

  test('not by the @Expose of a class that a row only looks like', async () => {
    const row = { accessToken: 'planted', refreshToken: 'planted' };
    expect(await jsonOf(row)).toEqual({ accessToken: MARKER, refreshToken: MARKER });
  });
});

test('the developer is told once, whichever groups are active', async () => {
  let calls = 0;
  const host = hostDoing(() => ({ apiKey: 'planted' }), { resultGroups: () => [`g${calls++}`] });
  await callTool(host, 'get');
  await callTool(host, 'get');
  expect(warnings).toEqual([
    expect.stringMatching(
      /tool "get" has "apiKey" withheld.+name of a credential.+"returns".+@Expose/,
    ),
  ]);
  expect(warnings[0]).not.toContain('planted');
});
