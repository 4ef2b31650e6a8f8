import 'reflect-metadata';
import { Exclude, Expose } from 'class-transformer';
import { Content } from 'toolhost';
import { checkRequest, reply, toolUse } from 'toolhost/testing';
import { ask } from '../support/conversation';
import { deepFreeze } from '../support/deep-freeze';
import { countIn, hostDoing } from './returning';
import type { Options } from './returning';
import { png } from '../support/png';

class User {
  name = 'Ada';
  @Exclude() password = 'secret';
}

const FILES = {
  png: 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==',
  gif: 'R0lGODdhAQABAIEAAAAAAAAAAAAAAAAAACwAAAAAAQABAAAIBAABBAQAOw==',
  jpeg: '/9j/4AAQSkZJRgABAQAAAQABAAD/2wBDAP//////////////////////////////////////////////////////////////////////////////////////wAALCAABAAEBAREA/8QAFAABAAAAAAAAAAAAAAAAAAAAA//EABQQAQAAAAAAAAAAAAAAAAAAAAD/2gAIAQEAAD8AN//Z',
  webp: 'UklGRiQAAABXRUJQVlA4IBgAAAAwAQCdASoBAAEAAUAmJaQAA3AA/v02aAA=',
};

const pdf = Buffer.from('%PDF-1.7');
const text = (text: string) => ({ type: 'text', text });
const found = (content: string | string[]) =>
  Content.searchResult({ source: 'kb/1', title: 'A', content });

/** The result for a returned value, after checking the request that would carry it. */
async function sent(value: unknown, options?: Options, call = toolUse('get')): Promise<any> {
  const host = hostDoing(() => deepFreeze(value), options);
  const result = await host.dispatch(call);
  const params = ask();
  const messages = [
    ...params.messages,
    { role: 'assistant', content: reply(call).content },
    { role: 'user', content: [result] },
  ];
  expect(checkRequest({ ...params, tools: host.tools(), messages, container: 'c1' })).toEqual([]);
  return result;
}

describe('blocks', () => {
  const data = png().toString('base64');

  test.each<[string, Parameters<typeof Content.image>[0]]>([
    ['bytes', png()],
    ['an array buffer', new Uint8Array(png()).buffer],
    ['base64', data],
    ['a data URL', `data:image/jpeg;base64,${data}`],
  ])('a PNG labelled JPEG gets its true type, from %s', async (_, source) => {
    expect((await sent(Content.image(source, 'image/jpeg'))).content).toEqual([
      { type: 'image', source: { type: 'base64', media_type: 'image/png', data } },
    ]);
  });

  test('a list keeps its order, loses blank text, and converts other values', async () => {
    const url = 'https://example.com/a.png';
    const list = [
      Content.text('a\ud83d'),
      Content.text(' '),
      Content.image(new URL(url)),
      Content.pdf(pdf, { title: 'Bill' }),
      new User(),
      'b',
    ];
    const source = { type: 'base64', media_type: 'application/pdf', data: pdf.toString('base64') };
    expect((await sent(list)).content).toEqual([
      text('a\ufffd'),
      { type: 'image', source: { type: 'url', url } },
      { type: 'document', title: 'Bill', source },
      text('{"name":"Ada"}'),
      text('b'),
    ]);
  });

  test('search results can be cited', async () => {
    expect((await sent([found(['x', '']), found(' ')])).content).toEqual([
      {
        type: 'search_result',
        source: 'kb/1',
        title: 'A',
        content: [text('x')],
        citations: { enabled: true },
      },
    ]);
  });

  test('nothing but blank text is no output', async () => {
    expect((await sent(Content.text(''))).content).toBe('(no output)');
  });

  test('Content inside an object says where it belongs', async () => {
    expect((await sent({ chart: Content.image(png()) })).content).toContain('alone or in a list');
  });
});

describe("the SDK's own blocks", () => {
  const source = { type: 'base64', media_type: 'image/png', data: png().toString('base64') };
  const image = { type: 'image', source };
  const linked = { type: 'image', source: { type: 'url', url: 'https://example.com/a.png' } };
  const document = (source: object) => ({ type: 'document', title: 'Bill', source });

  test.each<[string, object]>([
    ['an image', image],
    ['an image by URL', linked],
    ['an uploaded image', { type: 'image', source: { type: 'file', file_id: 'file_1' } }],
    ['text', text('Hello')],
    ['a PDF', document({ ...source, media_type: 'application/pdf', data: pdf.toString('base64') })],
    ['a text document', document({ type: 'text', media_type: 'text/plain', data: 'Hello' })],
    ['a document of blocks', document({ type: 'content', content: [text('Hello')] })],
    ['a search result', { type: 'search_result', source: 'kb', title: 'A', content: [text('x')] }],
  ])('%s is sent as that block, alone or in a list', async (_, block) => {
    expect((await sent(block)).content).toEqual([block]);
    expect((await sent([block, block])).content).toEqual([block, block]);
  });

  test('beside an image, other values become text', async () => {
    expect((await sent(['Chart', image, new User(), text('b')])).content).toEqual([
      text('Chart'),
      image,
      text('{"name":"Ada"}'),
      text('b'),
    ]);
  });

  test('they get the checks that Content gets', async () => {
    const mislabelled = { ...image, source: { ...source, media_type: 'image/jpeg' } };
    expect((await sent(mislabelled)).content).toEqual([image]);
    expect((await sent({ ...image, source: { ...source, data: 'AAAA' } })).content).toMatch(
      /did run.*not a JPEG/,
    );
  });

  class Message {
    type = 'text';
    text = 'Hello';
  }

  test.each<[string, unknown]>([
    ['a row with more fields', { id: 1, ...text('Hello') }],
    ['a row with fewer', { type: 'image' }],
    ['a row whose source is a name', { type: 'image', source: 'camera' }],
    ['a link with a caption', { ...linked, source: { ...linked.source, alt: 'A' } }],
    ['a path on the site', { type: 'image', source: { type: 'url', url: '/a.png' } }],
    ['text that is a number', { type: 'text', text: 5 }],
    ['a type that every object has', { type: 'constructor' }],
    ['a list in which only some look like blocks', [text('Hi'), linked, { type: 'mention' }]],
    ['a block inside an object', { message: text('Hello') }],
    ['an instance of a class', new Message()],
    ['an empty list', []],
  ])('%s stays data', async (_, value) => {
    expect((await sent(value)).content).toBe(JSON.stringify(value));
  });

  test('a row stays data if returns declares its type', async () => {
    class Kind {
      @Expose() type!: string;
    }
    expect((await sent([text('secret')], { returns: Kind })).content).toBe('[{"type":"text"}]');
  });
});

describe('what the API would refuse is an error result', () => {
  const many = (length: number, bytes: Buffer) =>
    Array.from({ length }, () => Content.image(bytes));

  test.each<[string, () => unknown]>([
    ['over the limit of 7,864,320 bytes', () => Content.image(png(1, 7_864_321))],
    ['8001×8001', () => Content.image(png(8001))],
    ['not a JPEG', () => Content.image(pdf)],
    ['not a PDF', () => Content.pdf(png())],
    ['cannot be mixed', () => [found('x'), Content.text('y')]],
    ['files together', () => many(4, png(1, 7_000_000))],
    ['101 images, over the limit of 100', () => many(101, png())],
    ['PDF is encrypted', () => Content.pdf(Buffer.from('%PDF-1.7 trailer <</Encrypt 5 0 R>>'))],
    [
      'citations must be on for all',
      () => [
        found('x'),
        Content.searchResult({ source: 'a', title: 'b', content: 'c', citations: false }),
      ],
    ],
    ['among 21 images', () => many(21, png(2001))],
    ['text must be a string', () => Content.text(new User() as never)],
    [
      'title must be a string',
      () => Content.searchResult({ source: 'a', title: null as never, content: 'x' }),
    ],
  ])('%s', async (cause, value) => {
    expect(await sent(value())).toMatchObject({
      is_error: true,
      content: expect.stringMatching(new RegExp(`did run.*${cause}`)),
    });
  });

  test.each(Object.entries(FILES))('a %s that is cut short at any byte', async (type, data) => {
    const bytes = Buffer.from(data, 'base64');
    const withPadding = Buffer.concat([bytes, Buffer.alloc(9)]);
    expect((await sent(Content.image(withPadding))).content[0].source.media_type).toBe(
      `image/${type}`,
    );
    let cut: Buffer;
    const host = hostDoing(() => Content.image(cut));
    // A PNG's last four bytes and a GIF's last one carry nothing, and decoders do without them.
    for (let length = 0; length < bytes.length - 4; length++) {
      cut = bytes.subarray(0, length);
      expect((await host.dispatch(toolUse('get'))).content).toMatch(/incomplete|not a JPEG/);
    }
  });

  test('an image for a call from code execution', async () => {
    const caller = { type: 'code_execution_20250825', tool_id: 'srvtoolu_1' } as const;
    const result = await sent(Content.image(png()), {}, { ...toolUse('get'), caller });
    expect(result).toMatchObject({
      is_error: true,
      content: expect.stringContaining('only get text'),
    });
  });
});

describe('the cap covers all the text together', () => {
  const cap = { maxResultChars: 1000 };
  const size = (texts: { text?: string }[]) => texts.map((one) => one.text ?? '').join('').length;

  test('text that just fits is whole', async () => {
    const texts = ['a'.repeat(990), 'b'.repeat(10)];
    expect(
      (
        await sent(
          texts.map((one) => Content.text(one)),
          cap,
        )
      ).content,
    ).toEqual(texts.map(text));
  });

  test('the counts are true, and images stay', async () => {
    const list = [Content.text('a'), 'b'.repeat(5000), 'c', Content.image(png()), 'd'];
    const { content } = await sent(list, cap);
    const [first, cut, image, note] = content;
    expect([first, image.type, note]).toEqual([
      text('a'),
      'image',
      text('[2 more blocks left out]'),
    ]);
    expect(cut.text.indexOf('…') + countIn(cut.text, 'character')).toBe(5000);
    expect(size(content)).toBeLessThanOrEqual(1000);
  });

  test('JSON beside Content stays valid', async () => {
    const { content } = await sent([Content.text('a'.repeat(500)), Array(9000).fill(1)], cap);
    const items = JSON.parse(content[1].text);
    expect(items.length - 1 + countIn(items.at(-1), 'item')).toBe(9000);
    expect(size(content)).toBeLessThanOrEqual(1000);
  });

  test('rows beside Content are not read past the cap', async () => {
    let reads = 0;
    const row = { toJSON: () => ({ n: (reads += 1) }) };
    const { content } = await sent([Content.text('Rows:'), ...Array(5000).fill(row)], cap);
    expect(content.length - 2 + countIn(content.at(-1).text, 'block')).toBe(5000);
    expect(reads).toBeLessThan(200);
  });

  test('search results get the note inside the last one', async () => {
    const { content } = await sent(Array(10).fill(found('x'.repeat(300))), cap);
    const texts = content.flatMap((result: any) => result.content);
    expect(texts.length - 1 + countIn(texts.at(-1).text, 'block')).toBe(10);
    expect(size(texts)).toBeLessThanOrEqual(1000);
  });

  test('titles and sources count', async () => {
    const long = 't'.repeat(50_000);
    const result = Content.searchResult({ source: long, title: long, content: 'x' });
    const [{ source, title, content }] = (await sent(result, cap)).content;
    expect(content).toEqual([text('x')]);
    expect(title.indexOf('…') + countIn(title, 'character')).toBe(50_000);
    expect(source.length + title.length).toBeLessThan(1000);
    const [document] = (await sent(Content.pdf(pdf, { title: long }), cap)).content;
    expect(document.title.length).toBeLessThan(1000);
  });

  test.each([10, 40, 60, 100])('at a cap of %i', async (maxResultChars) => {
    for (const list of [[Content.text('x'.repeat(200)), { a: 1 }], [found('x'.repeat(200))]]) {
      const { content } = await sent(list, { maxResultChars });
      expect(size(content.flatMap((block: any) => block.content ?? block))).toBeLessThanOrEqual(
        maxResultChars,
      );
    }
  });
});
