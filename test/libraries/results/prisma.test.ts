import {
  DbNull,
  Decimal,
  JsonNull,
  PrismaClientKnownRequestError,
} from '@prisma/client-runtime-utils';
import { jsonOf } from './sending';

test("Prisma's values keep their meaning", async () => {
  const row = {
    id: 9007199254740993n,
    price: new Decimal('19.990000000000000001'),
    at: new Date(0),
    photo: new Uint8Array(4),
    nulls: [DbNull, JsonNull],
  };
  expect(await jsonOf(row)).toEqual({
    id: '9007199254740993',
    price: '19.990000000000000001',
    at: '1970-01-01T00:00:00.000Z',
    photo: expect.stringContaining('4 bytes'),
    nulls: [null, null],
  });
});

test('an error gives its class and code, and neither its message nor its meta', async () => {
  const details = { code: 'P2002', clientVersion: '7', meta: { value: 'secret' } };
  expect(await jsonOf([new PrismaClientKnownRequestError('Not unique', details)])).toEqual([
    {
      name: 'PrismaClientKnownRequestError',
      message: '[PrismaClientKnownRequestError P2002: message withheld]',
    },
  ]);
});
