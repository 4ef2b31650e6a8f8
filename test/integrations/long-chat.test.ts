import { memoryStore, type ConversationStore } from 'toolhost';
import { fakeClaude } from 'toolhost/testing';
import { longChat, type Responder } from '../../bench/long-chat';

const TURNS = 2000;
// A window of 200,000 tokens, for which `atTokens` is the default, takes three times as long to check.
const WINDOW = Number(process.env.LONG_CHAT_WINDOW ?? 20_000);
const LISTS_OF_IDS = ['callIds', 'messageIds', 'decisions'];

/** The most that each stretch between two summaries has asked of the API and the store, in bytes. */
interface Stretch {
  request: number;
  read: number;
  patch: number;
  snapshot: number;
}

test(`a chat of 2,000 turns fits a window of ${WINDOW} tokens, and its last turns cost what its first did`, async () => {
  const stretches: Stretch[] = [];
  const note = (key: keyof Stretch, bytes: number) => {
    const stretch = stretches.at(-1)!;
    stretch[key] = Math.max(stretch[key], bytes);
  };

  // The ids that make a retry safe are kept for good, so they are measured apart.
  let idBytes = 0;
  const inner = memoryStore();
  const store: ConversationStore = {
    ...inner,
    append(lease, record) {
      if (record.isSnapshot) {
        const rest = JSON.stringify(JSON.parse(record.text), (key, value) =>
          LISTS_OF_IDS.includes(key) ? [] : value,
        );
        idBytes = record.text.length - rest.length;
        stretches.push({ request: 0, read: 0, patch: 0, snapshot: rest.length });
      } else note('patch', record.text.length);
      return inner.append(lease, record);
    },
    async read(id, from) {
      const found = await inner.read(id, from);
      const bytes = found.records.reduce((sum, { text }) => sum + text.length, 0);
      if (bytes > 0) note('read', bytes - idBytes);
      return found;
    },
  };

  // The fake refuses a request that fails `checkRequest`, breaks a signature or is too long.
  const refused: string[] = [];
  const apiOf = (script: Responder) => {
    const claude = fakeClaude(script, { contextWindow: WINDOW });
    return async (input: string | URL | Request, init?: RequestInit) => {
      note('request', (init!.body as string).length);
      const response = await claude.fetch(input, init);
      claude.requests.length = 0;
      if (!response.ok) refused.push(await response.clone().text());
      return response;
    };
  };

  const tally = await longChat(TURNS, { store, compact: { atTokens: WINDOW * 0.75 } }, apiOf);
  expect(refused).toEqual([]);
  expect(tally).toEqual({ results: TURNS, refunds: TURNS / 10, summaries: stretches.length - 1 });

  // The first stretch has no summary, and the last is not whole.
  const quarter = Math.floor(stretches.length / 4);
  const [early, late] = [stretches.slice(1, quarter + 1), stretches.slice(-quarter - 1, -1)];
  const most = (some: Stretch[], key: keyof Stretch) => Math.max(...some.map((one) => one[key]));
  for (const key of ['request', 'read', 'patch'] as const) {
    expect(most(late, key) / most(early, key)).toBeLessThan(1.02);
  }
  // The summary, the tools, and the results that Claude has not seen.
  expect(most(stretches, 'snapshot')).toBeLessThan(18_000);
  expect(idBytes / TURNS).toBeLessThan(80);
}, 1_200_000);
