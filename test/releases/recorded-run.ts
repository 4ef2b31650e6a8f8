import Anthropic from '@anthropic-ai/sdk';
import { memoryLedger } from 'toolhost';
import { idOf, params, shop } from './shop';

/** The program that the cassette was recorded from. It gives `run` and `resume` no options of its own. */
export async function recordedRun(answer: typeof fetch) {
  const { host, effects } = shop({ ledger: memoryLedger() });
  const endReport = effects.hold('report B');
  let requests = 0;
  const client = new Anthropic({
    apiKey: 'unused',
    fetch(url, init) {
      // By now Claude has been told that the report is running.
      if (++requests === 2) endReport();
      return answer(url, init);
    },
  });
  const messages = [{ role: 'user' as const, content: 'Settle my orders.' }];
  const paused = await host.run(client, { ...params, messages });
  const ended = await host.resume(client, paused.state, {
    decisions: { [idOf('refund D')]: true },
    results: { [idOf('ship C')]: 'Shipped C' },
  });
  return { paused, ended, effects };
}
