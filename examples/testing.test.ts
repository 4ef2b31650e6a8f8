// Testing your own tools with jest. Claude is scripted, so no key is needed.
import { Min } from 'class-validator';
import { Param, Tool, ToolHost, userMessage } from 'toolhost';
import { callTool, fakeClaude, reply, toolUse } from 'toolhost/testing';
import { lastResults, settings } from './shared/claude';
import { printConversation } from './shared/print';

class Shipping {
  @Tool('Quotes the postage for a parcel, in cents.')
  quotePostage(@Param('grams', { type: 'integer', rules: [Min(1)] }) grams: number): number {
    return 400 + Math.ceil(grams / 500) * 150;
  }
}

const host = new ToolHost([new Shipping()]);

test('the schema says what the rules demand', () => {
  expect(host.tools()[0]?.input_schema.properties).toEqual({
    grams: { type: 'integer', minimum: 1 },
  });
});

test('one call gives its result', async () => {
  const result = await callTool(host, 'quote_postage', { grams: 1200 });
  expect(result).toMatchObject({ content: '850', is_error: false });
});

test('bad input is refused in words that Claude can act on', async () => {
  const result = await callTool(host, 'quote_postage', { grams: 0 });
  expect(result.is_error).toBe(true);
  expect(result.content).toContain('grams: must not be less than 1, got 0');
});

test('a whole conversation, with a scripted Claude', async () => {
  const claude = fakeClaude([
    reply(toolUse('quote_postage', { grams: 1200 })),
    (request) => reply(`That is ${lastResults(request).join()} cents.`),
  ]);
  const messages = [userMessage('What does a 1.2 kg parcel cost?')];
  const result = await host.run(claude.client, { ...settings, messages });
  printConversation(result.messages);
  expect(result.text).toBe('That is 850 cents.');
});
