import { Exclude, Expose, Type } from 'class-transformer';
import { Schema } from 'mongoose';
import { collectWarnings, MARKER } from '../../output/policy/warnings';
import { make } from '../../output/returning';
import { AccountModel, mongoose, newAccount, PostModel } from './mongoose';
import { jsonOf, Page, textOf } from './sending';

collectWarnings();

const id = expect.stringMatching(/^[\da-f]{24}$/);
const phone = { label: 'phone' };
const ada = {
  _id: id,
  name: 'Ada',
  card: '***',
  auth: { provider: 'sso' },
  devices: [phone],
  byRoom: { hall: phone },
};

test("a new document loses its class's exclusions and its select: false paths", async () => {
  const account = newAccount('Ada', 'secret');
  expect(await jsonOf(account)).toEqual(ada);
  expect(await jsonOf([account.auth, account.devices, account.byRoom])).toEqual([
    ada.auth,
    ada.devices,
    ada.byRoom,
  ]);
  expect(await jsonOf(new Page([account]))).toEqual({ data: [ada] });
});

test('so does a saved one', async () => {
  jest.spyOn(AccountModel.collection, 'insertOne').mockResolvedValue({} as never);
  expect(await jsonOf(await newAccount('Ada', 'secret').save())).toEqual({ ...ada, __v: 0 });
});

test('a path that a query selected is sent, until the app sets it', async () => {
  const stored = {
    _id: newAccount('', '').id,
    otp: '123',
    auth: { token: 't' },
    password: 'secret',
  };
  jest.spyOn(AccountModel.collection, 'findOne').mockResolvedValue(stored as never);
  const account = await AccountModel.findOne().select('+otp +auth.token');
  const shown = { _id: id, auth: { token: 't' }, devices: [] };
  expect(await jsonOf(account)).toEqual({ ...shown, otp: '123' });
  account.otp = 'secret';
  expect(await jsonOf(account)).toEqual(shown);
});

test('a populated document keeps its own rules', async () => {
  const post = new PostModel({ title: 'Hi', author: newAccount('Ada', 'secret') });
  expect(await jsonOf(post)).toEqual({ _id: id, title: 'Hi', author: ada });
});

test('a spread gives the values only, and what the app adds or removes', async () => {
  const post = new PostModel({ title: 'Hi', author: newAccount('Ada', 'secret') });
  expect(await jsonOf({ ...post, _id: undefined, likes: 3 })).toEqual({
    title: 'Hi',
    author: ada,
    likes: 3,
  });
  const keys = Object.keys(await jsonOf({ ...post.author.devices[0] }));
  expect(keys).toEqual(['label', 'pushKey', 'serial']);
});

test('toObject() and a spread have markers for what the classes hide', async () => {
  const account = newAccount('Ada', 'secret');
  const shown = { password: MARKER, devices: [{ label: 'phone' }] };
  expect(await jsonOf({ ...account })).toMatchObject(shown);
  expect(await jsonOf(account.toObject())).toMatchObject({
    ...shown,
    devices: [{ pushKey: MARKER }],
  });
});

test('@Type(() => String) does not print a populated document', async () => {
  class View {
    @Type(() => String) author: unknown;
  }
  expect(await jsonOf(make(View, { author: newAccount('Ada', 'secret') }))).toEqual({
    author: ada,
  });
});

describe("a document's class", () => {
  const fields = { _id: false, sku: String, cost: String };
  const values = { sku: 'a', cost: 'secret' };

  test.each(['Product', 'product', 'products'])('is found for the model %s', async (name) => {
    class ProductEntity {
      @Exclude() cost!: string;
    }
    const Model = mongoose.model(name, new Schema(fields).loadClass(ProductEntity));
    expect(await jsonOf(new Model(values))).toEqual({ sku: 'a' });
  });

  test('may have a class-level @Exclude()', async () => {
    @Exclude()
    class Offer {
      @Expose({ name: 'code' }) sku!: string;
    }
    const Model = mongoose.model(Offer.name, new Schema(fields));
    expect(await jsonOf(new Model(values))).toEqual({ code: 'a' });
  });

  test('is not an unrelated one that hides a field of the same name', async () => {
    const Model = mongoose.model('Quote', new Schema(fields));
    expect(await jsonOf(new Model({ sku: 'a', cost: '5' }))).toEqual({ sku: 'a', cost: '5' });
  });

  test("may be a subdocument's, with only @Exclude", async () => {
    class Card {
      @Exclude() cvv!: string;
    }
    const card = new Schema({ _id: false, brand: String, cvv: String }).loadClass(Card);
    const Model = mongoose.model('Wallet', new Schema({ _id: false, main: card, spare: [card] }));
    const held = { brand: 'visa', cvv: 'secret' };
    const wallet = new Model({ main: held, spare: [held] });
    const shown = { brand: 'visa', cvv: MARKER };
    expect(await jsonOf(wallet)).toEqual({ main: shown, spare: [shown] });
    expect(await jsonOf(wallet.main)).toEqual(shown);
  });

  test('may have another name than its model, or be shared by two models', async () => {
    class Voucher {
      @Exclude() redeemCode!: string;
    }
    const schema = new Schema({ _id: false, redeemCode: String, to: String }).loadClass(Voucher);
    const gift = new (mongoose.model('Gift', schema))({ redeemCode: 'secret' });
    expect(await jsonOf(gift)).toEqual({ redeemCode: MARKER });
    mongoose.model('Voucher', schema);
    expect(await jsonOf(gift)).toEqual({ redeemCode: MARKER });
  });

  test('may be loaded after a document was sent', async () => {
    const note = new (mongoose.model('Memo', new Schema({ _id: false, draft: String })))({
      draft: 'a',
    });
    expect(await jsonOf(note)).toEqual({ draft: 'a' });
    class Memo {}
    Exclude()(Memo.prototype, 'draft');
    expect(await jsonOf(note)).toEqual({});
  });
});

test("a schema's virtuals and transform still apply", async () => {
  const transform = (_: unknown, { _id, ...json }: any) => json;
  const schema = new Schema(
    { first: String },
    { id: false, toJSON: { virtuals: true, transform } },
  );
  schema.virtual('greeting').get(function () {
    return `Hi ${this.first}`;
  });
  const Model = mongoose.model('Guest', schema);
  expect(await textOf(new Model({ first: 'Ada' }))).toBe('{"first":"Ada","greeting":"Hi Ada"}');
});

test('the library, a connection and a collection are notes', async () => {
  expect(await jsonOf([mongoose, mongoose.connection, AccountModel.collection])).toEqual(
    Array(3).fill(expect.stringMatching(/^\[left out: .+ is not plain data]$/)),
  );
});

test('a nested select: false path hides only itself, also on a document that looks like a client', async () => {
  const schema = new Schema(
    { _id: false, auth: { token: { type: String, select: false } }, page: { token: String } },
    { methods: { close() {} } },
  );
  const Model = mongoose.model<any>('Session', schema);
  const session = new Model({ auth: { token: 'secret' }, page: { token: 'next' } });
  expect(await jsonOf(session)).toEqual({ auth: {}, page: { token: 'next' } });
  expect(await textOf(new Page([session]))).not.toContain('secret');
});
