import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { reply } from 'toolhost/testing';
import { runExample } from './support/processes';

async function output(name: string, input?: string) {
  const { code, stdout, stderr } = await runExample(name, [], { input });
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(stdout).toContain('Claude is scripted');
  return stdout;
}

test('datetime answers from the real clock, by hand and with run', async () => {
  const answers = [
    ...(await output('datetime')).matchAll(/gives (\d\d:\d\d:\d\d)\nClaude +It is \1 UTC/g),
  ];
  expect(answers).toHaveLength(2);
});

test('parallel answers two calls', async () => {
  expect(await output('parallel')).toContain('10 + 10 is 20, and 30 + 30 is 60.');
});

test('recovery fails, then succeeds', async () => {
  expect(await output('recovery')).toMatch(/fail +Error: No product[^]*There are 3 lamps/);
});

test('large-result gets exact totals of 50,000 orders', async () => {
  const text = await output('large-result');
  expect(text).toMatch(/Lisbon paid 1514853(\.00)?\. ?/);
  expect(text).toMatch(/Oslo paid 1514850(\.00)?\. ?/);
  expect(text).toMatch(/Riga paid 1514847(\.00)?\. ?/);
});

test('dead-link goes on without the image, and keeps it', async () => {
  expect(await output('dead-link')).toMatch(/no longer sees 1 file[^]*again\?\n.*link: true/);
});

test('extending overrides, hides and adds', async () => {
  const text = await output('extending');
  expect(text).toContain('Notes: add_note, clear_notes\nTeamNotes: add_note, find_notes');
  expect(text).toContain('["[team] The release is on Friday"]');
});

test('configured hides one tool from a clerk, and asks before a large refund', async () => {
  const text = await output('configured');
  expect(text).toMatch(/clerk +sees refund, sales\nadmin +sees refund, sales, close_day\n/);
  expect(text).toMatch(/I was told: Refunded 900 cents\. \| .*Too large/);
});

test('chat streams each turn, and skips a blank line', async () => {
  expect(await output('chat', 'one two three\n\nfour five\n')).toMatch(
    /reading 13 characters\nYou wrote 3 words[^]*You wrote 2 words/,
  );
});

test('approval asks in one process and refunds in another', async () => {
  const text = await output('approval');
  const [, asker, decider] = /needs_approval, in process (\d+)[^]*done, in process (\d+)/.exec(
    text,
  )!;
  expect(asker).not.toBe(decider);
  expect(text).toContain('Done. Refunded 12000 cents of A-1001, approved by the manager.');
});

test('background answers a question before its report is ready', async () => {
  expect(await output('background')).toMatch(
    /open from 9 to 17[^]*4 of 4 quarters\nClaude +The report is ready: 1520 orders in 2025/,
  );
});

test('evaluation finds the wrong tool, and passes with better descriptions', async () => {
  expect(await output('evaluation')).toMatch(
    /Before: 1 of 2 passed\n.*missing: cancel_order.*\n.*never: delete_order.*\nAfter: 2 of 2 passed/,
  );
});

test('an unknown name lists the examples', async () => {
  const { code, stderr } = await runExample('nope');
  expect(code).toBe(1);
  expect(stderr).toMatch(/The examples: .*datetime/);
});

describe('--live', () => {
  test('says what is missing when there is no key', async () => {
    const env = { ANTHROPIC_BASE_URL: 'http://127.0.0.1:9' };
    const { code, stderr } = await runExample('parallel', ['--live'], { env });
    expect(code).toBe(1);
    expect(stderr).toContain('ANTHROPIC_API_KEY');
  });

  test('uses the configured API, here a server on loopback', async () => {
    const server = createServer((_, response) => {
      response.setHeader('content-type', 'application/json');
      response.end(JSON.stringify(reply('From the server.\u001b[2J')));
    }).listen(0, '127.0.0.1');
    await once(server, 'listening');
    const ANTHROPIC_BASE_URL = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const env = { ANTHROPIC_API_KEY: 'dummy', ANTHROPIC_BASE_URL };
    const { stdout } = await runExample('parallel', ['--live'], { env }).finally(() =>
      server.close(),
    );
    expect(stdout).toContain('Claude  From the server.\uFFFD[2J');
    expect(stdout).not.toContain('scripted');
  });
});
