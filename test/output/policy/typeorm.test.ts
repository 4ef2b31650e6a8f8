import { Expose, Type } from 'class-transformer';
import { sleep } from '../../support/conversation';
import { Author, Book, Note, openLibrary, Shelf } from './library';
import { make, textOf } from '../returning';
import type { Options } from '../returning';

let library: Awaited<ReturnType<typeof openLibrary>>;
beforeAll(async () => {
  library = await openLibrary();
});
afterAll(() => library.db.destroy());

function load(entity: any, relations = {}): Promise<any> {
  return library.db.manager.findOneOrFail<any>(entity, { where: { id: 1 }, relations });
}

/** The JSON of a returned value, after checking that it took no query and repeats no key. */
async function shown(value: unknown, options?: Options) {
  library.queries.length = 0;
  const text = await textOf(value, options);
  await sleep(0);
  expect(library.queries).toEqual([]);
  expect(JSON.stringify(JSON.parse(text))).toBe(text);
  return JSON.parse(text);
}

const ada = { id: 1, name: 'Ada' };
const book = { id: 1, title: 'Engines' };
const note = { id: 1, text: 'Reread' };

test('reading a lazy relation is seen as a query', async () => {
  const author = await load(Author);
  library.queries.length = 0;
  await author.notes;
  expect(library.queries).toHaveLength(1);
});

describe('a two-way relation', () => {
  test('loaded from both sides', async () => {
    const author = await load(Author, { books: { author: true } });
    expect(await shown(author)).toEqual({ ...ada, books: [{ ...book, author: ada }] });
  });

  test('that points back at its parent', async () => {
    const author = await load(Author, { books: true });
    author.books[0].author = author;
    expect(await shown(author)).toEqual({ ...ada, books: [{ ...book, author: '[Circular]' }] });
  });
});

describe('a lazy relation', () => {
  test('is absent until it is loaded, even if exposed', async () => {
    const entities = [await load(Author), await load(Note), await load(Shelf)];
    expect(await shown(entities)).toEqual([ada, note, { id: 1 }]);
  });

  test('is absent from an entity made with new', async () => {
    const draft = make(Note, note);
    delete draft.book;
    expect(await shown(draft)).toEqual(note);
  });

  test.each([
    ['a join', (entity: any, name: string) => load(entity, { [name]: true })],
    [
      'await',
      async (entity: any, name: string) => {
        const loaded = await load(entity);
        await loaded[name];
        return loaded;
      },
    ],
  ])('loaded by %s has its own name, unless excluded', async (_, loadWith) => {
    expect(await shown(await loadWith(Author, 'notes'))).toEqual({ ...ada, notes: [note] });
    expect(await shown(await loadWith(Note, 'book'))).toEqual({ ...note, about: book });
    expect(await shown(await loadWith(Note, 'author'))).toEqual(note);
    expect(await shown(await loadWith(Shelf, 'book'))).toEqual({ id: 1, book });
  });

  test('is the same behind toJSON', async () => {
    const spread = (entity: object) =>
      Object.defineProperty(entity, 'toJSON', { value: () => ({ ...entity }) });
    const author = await load(Author);
    await author.notes;
    const entities = [author, await load(Note, { author: true })].map(spread);
    expect(await shown(entities)).toEqual([{ ...ada, notes: [note] }, note]);
  });
});

describe('under returns', () => {
  class TitleDto {
    @Expose() title!: string;
    @Expose() text!: string;
  }
  class Dto {
    @Expose() id!: number;
    @Type(() => TitleDto) notes!: TitleDto[];
    @Type(() => TitleDto) book!: TitleDto;
  }
  const options = { returns: Dto };

  test('a declared relation is not loaded', async () => {
    const entities = [await load(Author), await load(Note), await load(Shelf)];
    expect(await shown(entities, options)).toEqual([{ id: 1 }, { id: 1 }, { id: 1 }]);
  });

  test('a loaded one is narrowed, on the entity and on its copies', async () => {
    const author = await load(Author, { notes: true });
    const values = [author, { ...author }, { ...author, notes: await author.notes }];
    const narrowed = { id: 1, notes: [{ text: 'Reread' }] };
    expect(await shown(values, options)).toEqual([narrowed, narrowed, narrowed]);
  });

  test('raw rows lose the columns that the DTO lacks', async () => {
    const rows = await library.db.query('SELECT * FROM author');
    expect(await shown(rows, options)).toEqual([{ id: 1 }]);
    expect(await shown(await load(Book, { author: true }), options)).toEqual({ id: 1 });
  });
});
