import { setTimeout as sleep } from 'node:timers/promises';
import Anthropic from '@anthropic-ai/sdk';
import { fakeClaude } from 'toolhost/testing';
import { answer } from './stand-in-rules';

const PAUSE_MS = 45;

/** A real SDK client whose replies come from a few rules, with no network. It is not Claude. */
export function standIn(): Anthropic {
  const fake = fakeClaude(answer);
  return fake.client.withOptions({
    async fetch(url, init) {
      const response = await fake.fetch(url, init);
      fake.requests.length = 0;
      // An event at a time, so that the page has a stream to show.
      const events = (await response.text()).split(/(?<=\n\n)/);
      const body = new ReadableStream({
        async pull(controller) {
          await sleep(PAUSE_MS);
          controller.enqueue(Buffer.from(events.shift() ?? ''));
          if (events.length === 0) controller.close();
        },
      });
      return new Response(body, response);
    },
  });
}
