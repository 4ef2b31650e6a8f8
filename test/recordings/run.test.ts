import type Anthropic from '@anthropic-ai/sdk';
import { assistantMessage } from 'toolhost';
import { fakeClaude, reply } from 'toolhost/testing';
import { unmarked } from '../support/conversation';
import { ask } from '../support/conversation';
import { customTools, fittedTo, hostFor } from './recorded-tools';
import { loadExchanges, readRecording } from './recordings';

const accepted = loadExchanges().filter(({ status }) => status === 200);
const eventStream = (text: string) =>
  new Response(text, { headers: { 'content-type': 'text/event-stream' } });

// The SDK's own assembly is the reference for streams that are whole.
async function assembledBySdk(sse: string) {
  const message = await fakeClaude([eventStream(sse)])
    .client.beta.messages.stream(ask())
    .finalMessage();
  return JSON.parse(JSON.stringify(message)) as Anthropic.Message;
}

beforeAll(() => void jest.spyOn(console, 'warn').mockImplementation());

test('289 replies were recorded, 17 of them streamed', () => {
  expect([accepted.length, accepted.filter(({ sse }) => sse).length]).toEqual([289, 17]);
});

test.each(accepted)('reply %#', async ({ request, response, sse }) => {
  const expected = response ?? (await assembledBySdk(sse!));
  const custom = customTools(request);
  const calls = expected.content.filter((block) => block.type === 'tool_use');
  const { host, received } = hostFor(fittedTo(calls, custom));
  const claude = fakeClaude([
    sse ? eventStream(sse) : Response.json(response),
    reply('Next.'),
    reply('Last.'),
  ]);
  const params = {
    ...request,
    stream: Boolean(sse),
    tools: request.tools?.filter((tool) => !custom.includes(tool)),
  };
  // With a timeout set, the SDK lets a long reply come whole, as it was recorded.
  const client = claude.client.withOptions({ timeout: 60_000 }).beta;

  const result = await host.run(client, params);
  expect(result.status).toBe('done');
  expect(result.usage.output_tokens).toBe(
    expected.usage.output_tokens + 5 * (claude.requests.length - 1),
  );
  const kept = assistantMessage(expected);
  const { messages } = claude.requests[1] ? unmarked(claude.requests[1]) : result;
  expect(messages[request.messages.length]).toEqual(kept.content.length > 0 ? kept : undefined);
  const ours = calls.filter((call) => custom.some(({ name }) => name === call.name));
  expect(result.calls.map(({ id }) => id)).toEqual(calls.map(({ id }) => id));
  expect(received).toEqual(ours.map(({ id, name, input }) => ({ id, name, input })));

  // The scripted API refuses an invalid history, so one more turn shows that this one is valid.
  expect((await host.resume(client, result.state, { message: 'More' })).status).toBe('done');
});

test('the call in cut-off-call.sse does not run, and Claude is told', async () => {
  const properties = {
    filename: { type: 'string' },
    lines_of_text: { type: 'array', items: { type: 'string' } },
  };
  // The file lacks the blank line that ends its last event on the wire.
  const sse = `${readRecording('cut-off-call.sse')}\n\n`;
  const { host, received } = hostFor([{ name: 'make_file', input_schema: { properties } }]);
  const claude = fakeClaude([eventStream(sse), reply('Shorter, then.')]);
  const { status, messages } = await host.run(claude.client, { ...ask(), stream: true });
  expect([status, received]).toEqual(['done', []]);
  expect(messages[1]!.content[1]).toMatchObject({ name: 'make_file', input: {} });
  expect(messages[2]!.content).toEqual([
    expect.objectContaining({ is_error: true, content: expect.stringContaining('cut off') }),
  ]);
});
