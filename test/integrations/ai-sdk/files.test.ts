import type { FileUIPart } from 'ai';
import { Content, Param, Tool } from 'toolhost';
import { reply, toolUse } from 'toolhost/testing';
import { png } from '../../support/png';
import { Browser, expectShown } from './browser';
import { openShop } from './shop';

const PDF = Buffer.from('%PDF-1.7\nA receipt.\n%%EOF');
const PAGE = Buffer.from('<html><script>alert("é")</script></html>');

function file(bytes: Buffer, mediaType: string, filename = 'a'): FileUIPart {
  const url = `data:${mediaType};base64,${bytes.toString('base64')}`;
  return { type: 'file', mediaType, filename, url };
}

const linksOf = (browser: Browser) =>
  browser.messages[0]!.parts.flatMap((part) => (part.type === 'file' ? part.url : []));
const bytesAt = async (browser: Browser, link: string) =>
  Buffer.from(await (await browser.get(link)).arrayBuffer());

test('an image, a PDF and a text file reach Claude, typed by their bytes, and come back as links', async () => {
  const { browser, claude, handler } = openShop([reply('Seen.')]);
  const files = [
    file(png(), 'image/jpeg'),
    file(PDF, 'application/octet-stream', 'é "1"\r\n.pdf'),
    file(PAGE, 'text/html'),
  ];
  await browser.sendMessage({ files });
  expect(claude.requests[0]?.messages[0]?.content).toMatchObject([
    { type: 'image', source: { media_type: 'image/png', data: png().toString('base64') } },
    { type: 'document', source: { media_type: 'application/pdf' } },
    { type: 'document', source: { type: 'text', data: PAGE.toString() } },
  ]);
  await browser.reload();
  const links = linksOf(browser);
  expect(links).toEqual(Array(3).fill(expect.stringMatching(/^\/api\/chat\?id=chat-1&/)));
  expect(await Promise.all(links.map((link) => bytesAt(browser, link)))).toEqual([
    png(),
    PDF,
    PAGE,
  ]);
  expect((await browser.get(links[1]!)).headers.get('content-disposition')).toBe(
    "attachment; filename*=UTF-8''%C3%A9%20%221%22%0D%0A.pdf",
  );
  expect(Object.fromEntries((await browser.get(links[2]!)).headers)).toMatchObject({
    'content-type': 'text/plain; charset=utf-8',
    'content-security-policy': expect.stringContaining('sandbox'),
    'x-content-type-options': 'nosniff',
    'cache-control': 'no-store',
  });
  expect((await new Browser(handler, 'customer-2').get(links[0]!)).status).toBe(403);
});

test('an edit keeps the files that it still has, and regenerate keeps all', async () => {
  const { browser, claude } = openShop([reply('One.'), reply('Two.'), reply('Three.')]);
  await browser.sendMessage({ text: 'A', files: [file(PDF, ''), file(png(), 'image/png')] });
  await browser.reload();
  await browser.regenerate();
  expect(claude.requests[1]?.messages).toEqual(claude.requests[0]?.messages);
  const { id, parts } = browser.messages[0]!;
  await browser.sendMessage({ text: 'B', files: [parts[1] as FileUIPart], messageId: id });
  await expectShown(browser, ['user: [image/png] B', 'assistant: Three.']);
  expect(await bytesAt(browser, linksOf(browser)[0]!)).toEqual(png());
});

test.each<[string, FileUIPart[], number, string]>([
  ['too many bytes', [file(png(1, 6e6), ''), file(png(1, 6e6), '')], 413, '10,485,760 bytes'],
  ['too large an image', [file(png(1, 8e6), '')], 413, '7,864,320 bytes'],
  ['too many pixels', [file(png(8001), '')], 413, '8000 on each side'],
  ['too many files', Array(21).fill(file(png(), '')), 413, '20 files'],
  ['an archive', [file(Buffer.from('PK\x03\x04\0'), '', 'a.zip')], 415, '"a.zip" is not of a kind'],
  ['an SVG', [file(Buffer.from('<svg/>'), 'image/svg+xml')], 415, 'Attach a PNG'],
  ['a PDF that is none', [file(PAGE, 'application/pdf')], 415, 'Attach a PNG'],
  ['a cut image', [file(png().subarray(0, 18), 'image/png')], 415, 'damaged'],
  ['an empty file', [file(Buffer.alloc(0), 'text/plain')], 400, 'is empty'],
  ['bad base64', [{ ...file(PDF, ''), url: 'data:;base64,a*b' }], 400, 'in base64'],
  ['an address', [{ ...file(PDF, ''), url: 'https://app.test/a.pdf' }], 400, 'data URL'],
])('a message with %s is refused, and nothing is stored', async (_, files, status, words) => {
  const { browser, claude, stored } = openShop([]);
  await browser.sendMessage({ text: 'Look', files });
  expect(browser.exchanges[0]?.status).toBe(status);
  expect(browser.error?.message).toContain(words);
  expect([claude.requests, await stored()]).toEqual([[], undefined]);
});

test("the manual's transport posts no earlier file, and still edits and regenerates", async () => {
  const script = ['A', 'B', 'C', 'D', 'E'].map((text) => reply(text));
  const { handler } = openShop(script, { handler: { maxBodyBytes: 20_000 } });
  const browser = new Browser(
    handler,
    undefined,
    {},
    ({ id, trigger, messageId, messages: all }) => {
      const newest = all.filter(({ role }) => role === 'user').pop();
      const messages = all.filter((message) => message.role !== 'user' || message === newest);
      return { body: { id, trigger, messageId, messages } };
    },
  );
  for (const text of '123')
    await browser.sendMessage({ text, files: [file(png(1, 10_000), 'image/png')] });
  await browser.regenerate();
  expect(browser.shown.at(-1)).toBe('assistant: D');
  await browser.sendMessage({ text: '4', messageId: browser.messages[2]!.id });
  await expectShown(browser, ['user: [image/png] 1', 'assistant: A', 'user: 4', 'assistant: E']);
});

test('maxFileBytes: 0 allows no file', async () => {
  const { browser } = openShop([], { handler: { maxFileBytes: 0 } });
  await browser.sendMessage({ files: [file(PDF, '')] });
  expect(browser.error?.message).toContain('takes only text');
});

describe("a tool's output", () => {
  const report = Buffer.concat([PDF, Buffer.alloc(3e6, ' ')]);
  class Reports {
    @Tool({ description: 'Prints.', readOnly: true })
    print() {
      return [Content.text('Here.'), Content.pdf(report)];
    }

    @Tool({ description: 'Reads.', readOnly: true })
    read(@Param('page') page: number) {
      return { page, text: 'x'.repeat(90_000) };
    }
  }
  const outputsOf = (browser: Browser): any[] =>
    browser.messages[1]!.parts.flatMap((part) => ('output' in part ? [part.output] : []));

  test('has links in place of files and long texts, so the next POST stays small', async () => {
    const reads = Array.from({ length: 45 }, (_, page) => toolUse('read', { page }));
    const { browser } = openShop(
      [reply(toolUse('print'), ...reads), reply('Done.'), reply('Yes.')],
      {
        sources: [new Reports()],
      },
    );
    await browser.sendMessage({ text: 'Go' });
    const streamed = outputsOf(browser);
    await browser.sendMessage({ text: 'More' });
    expect(browser.shown.at(-1)).toBe('assistant: Yes.');
    expect(browser.exchanges[1]!.body.length).toBeLessThan(100_000);
    await browser.reload();
    expect(outputsOf(browser)).toEqual(streamed);

    const [[, pdf], long] = streamed;
    expect(pdf).toMatchObject({ type: 'file', mediaType: 'application/pdf' });
    expect((await bytesAt(browser, pdf.url)).equals(report)).toBe(true);
    expect(long.preview).toMatch(/^\{"page":0,"text":"x+…$/);
    expect(await (await browser.get(long.url)).json()).toEqual(new Reports().read(0));
  });

  test('that is kept has a link to all of it, before and after a reload', async () => {
    const rows = Array.from({ length: 20_000 }, (_, id) => ({ id }));
    class Rows {
      @Tool({ description: 'Lists.', readOnly: true })
      rows() {
        return rows;
      }
    }
    const { browser } = openShop([reply(toolUse('rows')), reply('Done.')], {
      sources: [new Rows()],
    });
    await browser.sendMessage({ text: 'Go' });
    const streamed = outputsOf(browser);
    await browser.reload();
    expect(outputsOf(browser)).toEqual(streamed);
    expect(await (await browser.get(streamed[0].url)).json()).toEqual(rows);
  });

  test('that is an error has no link', async () => {
    const { browser } = openShop([reply(toolUse('track', {}, 't')), reply('Sorry.')]);
    await browser.sendMessage({ text: 'Go' });
    for (const link of ['?id=chat-1&call=t', '?id=chat-1&call=t&file=0'])
      expect((await browser.get(link)).status).toBe(404);
  });
});
