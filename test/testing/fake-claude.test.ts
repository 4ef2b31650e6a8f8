import { Anthropic } from '@anthropic-ai/sdk';
import { apiError, fakeClaude, reply, thinking, toolUse } from 'toolhost/testing';
import { question } from './requests';

afterEach(() => jest.restoreAllMocks());

describe('reply', () => {
  test('stops for tool_use only if it holds a call', () => {
    expect(reply('Checking.', toolUse('add', { a: 1 }, 'toolu_1'))).toMatchObject({
      stop_reason: 'tool_use',
      content: [
        { type: 'text', text: 'Checking.' },
        { type: 'tool_use', id: 'toolu_1', name: 'add', input: { a: 1 } },
      ],
    });
    expect(reply(thinking('Hm'), '3').stop_reason).toBe('end_turn');
  });

  test('ids do not repeat in a fresh copy of the module', () => {
    const ids: string[] = [];
    for (let copy = 0; copy < 2; copy++) {
      jest.isolateModules(() => {
        const fresh: typeof import('toolhost/testing') = require('toolhost/testing');
        ids.push(fresh.reply().id, fresh.toolUse('add').id, fresh.thinking('').signature);
      });
    }

    expect(new Set(ids).size).toBe(6);
  });
});

describe('fakeClaude', () => {
  test('plays messages, functions and Responses in order, and keeps the requests', async () => {
    const [first, last] = [reply('one'), reply('three')];
    const { client, requests } = fakeClaude([
      first,
      async (request) => reply(request.model),
      Response.json(last),
    ]);

    expect(await client.messages.create(question)).toEqual(first);
    expect((await client.beta.messages.create(question)).content).toMatchObject([
      { text: question.model },
    ]);
    expect(await client.messages.create(question)).toEqual(last);
    expect(requests).toEqual([question, question, question]);
  });

  test('refuses an invalid request without taking an entry', async () => {
    const only = reply('Hi');
    const { client, requests } = fakeClaude([only]);

    await expect(client.messages.create({ ...question, messages: [] })).rejects.toMatchObject({
      status: 400,
      type: 'invalid_request_error',
      apiMessage: 'messages: must hold at least one message',
    });
    expect(await client.messages.create(question)).toEqual(only);
    expect(requests).toHaveLength(2);
  });

  test('answers 413 to a body over 32 MB', async () => {
    const huge = { ...question, system: 'x'.repeat(32 * 1024 * 1024) };

    await expect(fakeClaude([]).client.messages.create(huge)).rejects.toMatchObject({
      status: 413,
    });
  });

  test('says when the script is spent', async () => {
    await expect(fakeClaude([]).client.messages.create(question)).rejects.toThrow(/400.*is spent/);
  });

  test('serves no other endpoint', async () => {
    const counted = fakeClaude([reply('Hi')]).client.messages.countTokens(question);

    await expect(counted).rejects.toThrow('does not serve /v1/messages/count_tokens');
  });

  test('reports an entry that throws, instead of letting the SDK retry past it', async () => {
    const failing = () => Promise.reject(new Error('wrong question'));
    const { client } = fakeClaude([failing, reply('Hidden')]);

    await expect(client.messages.create(question)).rejects.toThrow(
      'script[0] failed: wrong question',
    );
  });

  test('reports a block that was not wrapped in reply', async () => {
    const { client } = fakeClaude([toolUse('add') as never]);

    await expect(client.messages.create(question)).rejects.toThrow('Wrap blocks in reply()');
  });

  test('honours an abort while an entry hangs', async () => {
    const controller = new AbortController();
    const { client } = fakeClaude([
      () => new Promise(() => setImmediate(() => controller.abort())),
    ]);

    await expect(client.messages.create(question, { signal: controller.signal })).rejects.toThrow(
      Anthropic.APIUserAbortError,
    );
  });

  test('takes no entry for a request that is already aborted', async () => {
    const { fetch, requests } = fakeClaude([reply('Hi')]);
    const init = { method: 'POST', body: JSON.stringify(question), signal: AbortSignal.abort() };

    await expect(fetch(new Request('http://127.0.0.1/v1/messages', init))).rejects.toMatchObject({
      name: 'AbortError',
    });
    expect(requests).toEqual([]);
  });

  test('takes no credential or address from the environment', () => {
    jest.replaceProperty(process, 'env', {
      ANTHROPIC_API_KEY: 'from-env',
      ANTHROPIC_AUTH_TOKEN: 'from-env',
      ANTHROPIC_WEBHOOK_SIGNING_KEY: 'from-env',
      ANTHROPIC_BASE_URL: 'http://127.0.0.1/from-env',
    });
    const { apiKey, authToken, webhookKey, baseURL } = fakeClaude([]).client;

    expect([apiKey, authToken, webhookKey, baseURL]).toEqual([
      'fake-key',
      null,
      null,
      'http://127.0.0.1',
    ]);
  });
});

describe('apiError', () => {
  test('is retried by the SDK', async () => {
    const last = reply('Hi');
    const { client, requests } = fakeClaude([apiError(429), apiError(529), last]);

    expect(await client.messages.create(question)).toEqual(last);
    expect(requests).toHaveLength(3);
  });

  test.each([
    [400, 'invalid_request_error', 1],
    [401, 'authentication_error', 1],
    [429, 'rate_limit_error', 3],
    [500, 'api_error', 3],
    [529, 'overloaded_error', 3],
  ])('%i is %s, tried %i times, from one Response', async (status, type, attempts) => {
    const { client, requests } = fakeClaude(Array<Response>(3).fill(apiError(status)));

    await expect(client.messages.create(question)).rejects.toMatchObject({ status, type });
    expect(requests).toHaveLength(attempts);
  });

  test('asks for a wait of one millisecond', () => {
    expect(apiError(429).headers.get('retry-after-ms')).toBe('1');
  });

  test('refuses a status that is no error', () => {
    expect(() => apiError(200)).toThrow('from 400 to 599');
  });
});

test('a list too few or too many is named at once', () => {
  expect(() => fakeClaude(reply('Hi.') as never)).toThrow('takes a list');
  expect(() => reply([toolUse('add')] as never)).toThrow('spread it');
});
