import Anthropic from '@anthropic-ai/sdk';
import { fakeClaude, type ScriptEntry } from 'toolhost/testing';
import { sleep } from '../../support/conversation';

/** A scripted Claude whose streams give one event a second. */
export function slowClaude(script: ScriptEntry[]) {
  const claude = fakeClaude(script);
  const fetch = async (...args: Parameters<typeof globalThis.fetch>) => {
    const response = await claude.fetch(...args);
    if (!response.headers.get('content-type')?.includes('event-stream')) return response;
    const events = (await response.text()).split(/(?<=\n\n)/);
    const body = new ReadableStream(
      {
        async pull(controller) {
          await sleep(1000);
          if (events.length > 0) controller.enqueue(new TextEncoder().encode(events.shift()));
          else controller.close();
        },
      },
      { highWaterMark: 0 },
    );
    return new Response(body, { headers: response.headers });
  };
  return { requests: claude.requests, client: new Anthropic({ apiKey: 'dummy', fetch }) };
}
