import Anthropic from '@anthropic-ai/sdk';
import { Conversations } from 'toolhost';
import { reply } from 'toolhost/testing';
import { restored } from '../releases/fixtures';
import { params, shop } from '../releases/shop';
import { usePostgres } from './support/postgres';

jest.setTimeout(400_000);
const postgres = usePostgres();

test("a retried message of f438336's is still recognised after 5,000 more turns", async () => {
  const { pool } = await postgres.database();
  const { store, ledger } = await restored(pool, (sql) => pool.query(sql));
  let requests = 0;
  // Every fifth reply reports a long prompt, so that summaries keep the test quick.
  const fetch = async () => {
    const answer = reply('Noted.');
    const tokens = ++requests % 5 === 0 ? 160_000 : 100;
    return Response.json({ ...answer, usage: { ...answer.usage, input_tokens: tokens } });
  };
  const offline = { apiKey: 'none', baseURL: 'http://127.0.0.1:1', webhookKey: null, fetch };
  const client = new Anthropic({ ...offline, openTelemetry: false });
  const { host } = shop({ hasOwners: true, ledger });
  const chat = new Conversations(host, client, { params, store });
  const send = (messageId: string) => chat.send('failed', 'Hi', { context: 'bob', messageId });
  const released = (await chat.get('failed', { context: 'bob' }))!.messageIds;
  expect(released).toContain('m2');

  for (let turn = 0; turn < 5000; turn++) await send(`new-${turn}`);
  const sent = requests;
  expect(sent).toBeGreaterThan(6000);
  for (const id of ['m2', 'new-0', 'new-2500', 'new-4999']) await send(id);

  expect(requests).toBe(sent);
  const page = await chat.get('failed', { context: 'bob', last: 100, before: 'new-1' });
  expect(page).toMatchObject({ messageIds: [...released, 'new-0'], hasMore: false });
});
