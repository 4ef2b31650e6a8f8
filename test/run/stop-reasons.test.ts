import { fakeClaude, reply, thinking, toolUse } from 'toolhost/testing';
import { ask, stored, unmarked } from '../support/conversation';
import { expectValid, lastResults, note, shop } from './support';

const stopping = (stop_reason: string, ...parts: any[]): any => ({
  ...reply(...parts),
  stop_reason,
});
const search = { type: 'server_tool_use', id: 'srv1', name: 'web_search', input: { query: 'q' } };
const found = { type: 'web_search_tool_result', tool_use_id: 'srv1', content: [] };

describe.each([false, true])('stream: %s', (stream) => {
  async function run(script: any[], options?: object) {
    const { host, ran } = shop();
    const claude = fakeClaude(script);
    const result = await host.run(claude.client, { ...ask(), stream }, options);
    expectValid(result.messages);
    const resume = (more?: object) => host.resume(claude.client, stored(result.state), more);
    return { ...result, ran, resume, requests: claude.requests };
  }

  test.each([
    ['end_turn', 'done'],
    ['stop_sequence', 'done'],
    ['tool_use', 'stopped'],
    ['max_tokens', 'max_tokens'],
    ['model_context_window_exceeded', 'stopped'],
    ['a_new_reason', 'stopped'],
  ])('%s with nothing in it is %s, and stores no message', async (reason, status) => {
    expect(await run([stopping(reason)])).toMatchObject({
      status,
      text: '',
      messages: ask().messages,
    });
  });

  test.each([
    ['end_turn', 'done'],
    ['model_context_window_exceeded', 'stopped'],
    ['a_new_reason', 'stopped'],
  ])('%s answers its calls without running them', async (reason, status) => {
    const result = await run([stopping(reason, note('a'), search)]);
    expect([result.status, result.ran]).toEqual([status, []]);
    expect(lastResults(result)).toEqual([expect.stringContaining(reason)]);
  });

  test('a call cut off by max_tokens does not run, and is retried twice in a row at most', async () => {
    const cut = () => stopping('max_tokens', note('cut'));
    const result = await run([
      cut(),
      cut(),
      reply(note('whole')),
      cut(),
      cut(),
      cut(),
      reply('Unused'),
    ]);
    expect([result.status, result.requests.length, result.ran]).toEqual([
      'max_tokens',
      6,
      ['note whole'],
    ]);
    expect(lastResults(result)).toEqual([expect.stringContaining('cut off')]);
  });

  test('thinking that was cut off before its signature is not replayed', async () => {
    const result = await run([
      stopping('max_tokens', { type: 'thinking', thinking: 'Hm', signature: '' }),
    ]);
    expect(result.messages).toEqual(ask().messages);
  });

  test('a refusal keeps nothing, and can be retried on another model', async () => {
    const result = await run([stopping('refusal', 'UNSAFE', note('a')), reply('Fine.')]);
    expect(result).toMatchObject({
      status: 'refused',
      text: '',
      ran: [],
      messages: ask().messages,
    });
    expect(JSON.stringify(result.state)).not.toContain('UNSAFE');
    expect((await result.resume({ params: { model: 'other' } })).text).toBe('Fine.');
    expect(result.requests[1]!.model).toBe('other');
  });

  test('schema_enforcement_failed asks again twice, keeping nothing', async () => {
    const failed = () => stopping('schema_enforcement_failed', note('a'));
    const result = await run([failed(), failed(), failed(), reply('Unused')]);
    expect([result.status, result.ran]).toEqual(['stopped', []]);
    expect(result.requests.map(({ messages }) => messages.length)).toEqual([1, 1, 1]);
  });

  test.each([
    ['pause_turn', search, [found]],
    ['compaction', { type: 'compaction', content: 'So far', encrypted_content: null }, []],
  ])('%s sends the history again, ending in that reply', async (reason, block, rest) => {
    const result = await run([stopping(reason, block), reply(...rest, 'Found.')]);
    expect(unmarked(result.requests[1]!.messages.at(-1))).toEqual({
      role: 'assistant',
      content: [block],
    });
    expect([result.status, result.messages.length]).toEqual(['done', 3]);
  });

  test('a run that stops in a pause shows no open server call, and goes on either way', async () => {
    const result = await run(
      [stopping('pause_turn', 'Looking.', search), reply(found, 'Found.'), reply('Sure.')],
      { maxTurns: 1 },
    );
    expect([result.status, JSON.stringify(result.messages).includes('srv1')]).toEqual([
      'max_turns',
      false,
    ]);
    expect((await result.resume()).text).toBe('Found.');
    expect((await result.resume({ message: 'Stop that' })).text).toBe('Sure.');
  });

  describe('programmatic calls', () => {
    const code = {
      type: 'server_tool_use',
      id: 'code1',
      name: 'code_execution',
      input: { code: '…' },
    };
    const caller = { type: 'code_execution_20260120', tool_id: 'code1' };
    const fromCode = (text: string) => ({ ...toolUse('note', { text }), caller });
    const inContainer = (...parts: any[]): any => ({
      ...reply(...parts),
      container: { id: 'box', expires_at: '', skills: null },
    });
    const finished = { type: 'code_execution_tool_result', tool_use_id: 'code1', content: {} };

    test('send the container back, in later turns too, until it is let go', async () => {
      const result = await run([
        inContainer(code, fromCode('a')),
        reply(finished, 'Ok.'),
        reply('More.'),
        reply('New.'),
      ]);
      await result.resume({ message: 'More' });
      await result.resume({ message: 'More', params: { container: null } });
      expect(result.requests.map(({ container }) => container)).toEqual([
        undefined,
        'box',
        'box',
        null,
      ]);
    });

    test('keep their results when the user interrupts the code', async () => {
      const script = [
        inContainer(thinking('One'), code, fromCode('a')),
        inContainer(thinking('Two'), fromCode('b')),
        reply('Ok.'),
      ];
      const result = await run(script, { maxTurns: 2 });
      expect((await result.resume({ message: 'Stop' })).status).toBe('done');
      expect(JSON.stringify(result.requests[2])).toMatch(/noted a.*noted b.*Stop/);
    });
  });
});
