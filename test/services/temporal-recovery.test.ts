import { fakeClaude, reply, thinking, toolUse, type Fault } from 'toolhost/testing';
import { png } from '../support/png';
import { useTemporal } from './support/temporal';

const URL = 'https://example.com/cat.png';
const PHOTO = png(1, 500).toString('base64');
const container = { id: 'box', expires_at: '', skills: null };

/** Starts chats whose first turn has a link, thinking, a container and a photo from a tool. */
function chatsOn(temporal: ReturnType<typeof useTemporal>) {
  return async function begin({ contextWindow = Infinity, tokens = 10, options = {} } = {}) {
    const first = [
      { ...reply(thinking('Hm.'), toolUse('photo', { bytes: 500 }, 'toolu_photo')), container },
      { ...reply('Taken.'), usage: { ...reply().usage, input_tokens: tokens } },
    ];
    const script = ({ messages }: { messages: unknown[] }) =>
      first.shift() ??
      reply(JSON.stringify(messages.at(-1)).includes('Write a summary') ? 'A photo.' : 'Fine.');
    const claude = temporal.claude.serve(
      fakeClaude(script, contextWindow === Infinity ? {} : { contextWindow }),
    );
    const content = [
      { type: 'image', source: { type: 'url', url: URL } },
      { type: 'text', text: 'Copy this cat.' },
    ];
    const conversation = await temporal.start(
      { keepOpenMs: 3_600_000, ...options },
      { messages: [{ role: 'user', content }] },
    );
    expect(await conversation.wait()).toMatchObject({ text: 'Taken.' });
    async function send(message?: string) {
      const before = claude.requests.length;
      await conversation.resume(message === undefined ? {} : { message });
      const status = await conversation.wait();
      const kinds = status.recoveries?.flatMap(({ leftOut }) => leftOut.map(({ kind }) => kind));
      const seen = JSON.stringify(claude.requests.at(-1));
      return { ...status, kinds, seen, requests: claude.requests.length - before };
    }
    const said = async () => JSON.stringify(await conversation.messages());
    return { claude, conversation, send, said };
  };
}

// One worker serves all the cases of a test, since it takes longer to start than a case takes to run.
describe('with the default settings', () => {
  const temporal = useTemporal();
  const begin = chatsOn(temporal);
  const settings = { studio: 'print', hasDefaults: true };

  test('a fault in the history is repaired in the request, the status tells of it, and the history replays', async () => {
    // The fault, what is left out, the words that Claude no longer gets, and the requests that it takes.
    const cases: [Fault, string, string, number][] = [
      [{ type: 'damaged_file', source: PHOTO, path: 'details' }, 'file', PHOTO, 2],
      [{ type: 'dead_url', url: URL, path: 'message' }, 'file', URL, 2],
      [{ type: 'dead_url', url: URL, path: 'none' }, 'file', URL, 4],
      [{ type: 'stale_thinking' }, 'thinking', '"signature"', 2],
      [{ type: 'expired_container' }, 'container', '"box"', 2],
      [{ type: 'expired_container', status: 500 }, 'container', '"box"', 3],
      [{ type: 'rejected_content', text: 'Copy this' }, 'text', 'Copy this', 2],
      [{ type: 'rejected_content', text: 'Taken.', path: 'none' }, 'messages', 'Taken.', 7],
    ];
    await temporal.worker('main', settings);
    const histories = [];
    for (const [fault, kind, words, requests] of cases) {
      const { claude, conversation, send, said } = await begin();
      claude.fail(fault);
      const { seen, ...turn } = await send('Hello');

      const kinds = expect.arrayContaining([kind]);
      expect({ fault, ...turn }).toMatchObject({ fault, text: 'Fine.', kinds, requests });
      expect(seen).not.toContain(words);
      expect(await send('Thanks')).toMatchObject({ text: 'Fine.' });
      const whole = await said();
      for (const part of [URL, PHOTO, 'Copy this', 'Taken.', 'Hello'])
        expect(whole).toContain(part);
      histories.push(await temporal.history(conversation));
    }
    expect(temporal.effects.read()).toHaveLength(cases.length);
    expect(await temporal.replay(histories)).toEqual([]);
  });

  test('a message that is refused or too large ends its own turn alone, and a long summary gets room', async () => {
    await temporal.worker('main', settings);
    const long = 'x'.repeat(900_000);
    const histories = [];
    for (const [fault, message, status] of [
      [{ type: 'refusal', text: 'Pick a lock' }, 'Pick a lock', 'refused'],
      [{ type: 'size_limit', bytes: 500_000 }, long, 'failed'],
      [undefined, long, 'failed'],
    ] as const) {
      const { claude, conversation, send, said } = await begin({
        contextWindow: 200_000 + (fault ? 800_000 : 0),
      });
      if (fault) claude.fail(fault);
      expect((await send(message)).status).toBe(status);

      const next = await send('Hello');
      expect([next.text, next.recoveries?.length, next.seen.includes(message)]).toEqual([
        'Fine.',
        1,
        false,
      ]);
      expect(await send('Thanks')).toMatchObject({ text: 'Fine.', requests: 1, kinds: undefined });
      expect((await said()).includes(message)).toBe(true);
      histories.push(await temporal.history(conversation));
    }

    const { claude, conversation, send } = await begin({ tokens: 160_000 });
    claude.fail({ type: 'long_summary', tokens: 12_000 });
    expect(await send('Hello')).toMatchObject({
      requests: 3,
      seen: expect.stringContaining('A photo.'),
    });
    expect(await temporal.replay([...histories, await temporal.history(conversation)])).toEqual([]);
  });

  test('an error that the history did not cause is told after fewer than ten requests, and changes nothing', async () => {
    await temporal.worker('main', { ...settings, hurried: true });
    const cases: [Fault, string, number][] = [
      [{ type: 'empty_balance' }, 'credit balance', 1],
      [{ type: 'error', status: 401 }, '401', 1],
      [{ type: 'error', status: 404 }, '404', 1],
      [{ type: 'error', status: 400, message: 'Something is off.' }, 'Something is off.', 8],
      [{ type: 'error', status: 429 }, '429', 7],
      [{ type: 'error', status: 500 }, '500', 7],
      [{ type: 'error', status: 529 }, '529', 8],
    ];
    for (const [fault, words, requests] of cases) {
      const { claude, send } = await begin();
      const end = claude.fail(fault);
      const error = expect.stringContaining(words);
      const { seen: _, ...turn } = await send('Hello');
      expect({ fault, ...turn }).toMatchObject({ fault, status: 'failed', error, requests });

      end();
      expect(await send()).toMatchObject({ text: 'Fine.', requests: 1, kinds: undefined });
      expect(claude.requests.at(-1)).toEqual(claude.requests[2]);
    }

    const { claude, send } = await begin({ tokens: 160_000 });
    claude.fail({ type: 'error', status: 529 });
    expect(await send('A summary is due first.')).toMatchObject({ status: 'failed', requests: 9 });
  });
});

describe('on a server that suggests continuing as new after 30 events', () => {
  const temporal = useTemporal({ 'limit.historyCount.suggestContinueAsNew': 30 });
  const begin = chatsOn(temporal);

  test('a recovery of many steps ends in one run, and what it left out stays out in the next', async () => {
    await temporal.worker('main', { studio: 'print' });
    const { claude, conversation, send, said } = await begin();
    claude.fail({ type: 'damaged_file', source: PHOTO, path: 'none' });

    expect(await send('Hello')).toMatchObject({ text: 'Fine.', requests: 5 });
    const runs = (await temporal.histories(conversation)).length;
    expect(await send('Thanks')).toMatchObject({ text: 'Fine.', requests: 1 });
    expect(await said()).toContain(PHOTO);
    const histories = await temporal.histories(conversation);
    expect(histories.length).toBeGreaterThan(runs);
    expect(await temporal.replay(histories)).toEqual([]);
  });
});
