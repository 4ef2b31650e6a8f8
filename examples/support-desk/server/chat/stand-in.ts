import { setTimeout as sleep } from 'node:timers/promises';
import Anthropic from '@anthropic-ai/sdk';
import { fakeClaude } from 'toolhost/testing';
import { answer } from './stand-in-rules';

const PAUSE_MS = 90;

/**
 * A real SDK client whose replies come from a few rules, with no network. It is not Claude. `pause` is
 * awaited before each event of a reply.
 */
export function standIn(pause: (event: string) => unknown = () => sleep(PAUSE_MS)): Anthropic {
  const fake = fakeClaude(answer);
  return fake.client.withOptions({
    async fetch(url, init) {
      const response = await fake.fetch(url, init);
      fake.requests.length = 0;
      // An event at a time, so that the page has a stream to show.
      const events = (await response.text()).split(/(?<=\n\n)/);
      const body = new ReadableStream({
        start(controller) {
          const signal = init?.signal;
          signal?.addEventListener('abort', () => controller.error(signal.reason));
        },
        async pull(controller) {
          const event = events.shift() ?? '';
          await pause(event);
          controller.enqueue(Buffer.from(event));
          if (events.length === 0) controller.close();
        },
      });
      return new Response(body, response);
    },
  });
}
