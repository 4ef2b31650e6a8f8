import assert from 'node:assert/strict';
import type Anthropic from '@anthropic-ai/sdk';
import { memoryStore } from 'toolhost';
import type { ConversationRecord, ConversationStore } from 'toolhost';
import { longChat } from '../long-chat';
import type { Responder } from '../long-chat';
import { serveProbe } from '../probe';

const CHARS_A_TOKEN = 4;

/** The process just after a summary. */
export interface Sample {
  turn: number;
  /** CPU time so far, less that of the scripted API and of the sampling. */
  ms: number;
  heap: number;
}

function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

// A database would keep the transcript outside the heap, so this drops what no turn reads again.
function forgetfulStore(): ConversationStore {
  const inner = memoryStore();
  let records: ConversationRecord[] = [];
  const tools: NonNullable<ConversationRecord['entries']> = [];
  return {
    ...inner,
    async append(_, record) {
      if (record.isSnapshot) records = [];
      records.push(record);
      tools.push(...(record.entries ?? []).filter(({ key }) => key.startsWith('tools:')));
      return true;
    },
    // No id comes twice in this chat, so only the lists of tools are ever found.
    lookUp: async (_, keys) => tools.filter(({ key }) => keys.includes(key)),
    read: async (id, from) => ({ ...(await inner.read(id, from)), records }),
  };
}

serveProbe(async (turns) => {
  let excluded = 0;
  function uncounted<T>(work: () => T): T {
    const start = cpuMs();
    const value = work();
    excluded += cpuMs() - start;
    return value;
  }

  // Unlike `fakeClaude`, it remembers nothing.
  const apiOf = (script: Responder) => async (_: unknown, init?: RequestInit) =>
    uncounted(() => {
      const body = init?.body as string;
      const message = script(JSON.parse(body) as Anthropic.MessageCreateParams);
      const usage = { ...message.usage, input_tokens: Math.ceil(body.length / CHARS_A_TOKEN) };
      return Response.json({ ...message, usage });
    });

  const samples: Sample[] = [];
  let turn = 0;
  const { results } = await longChat(
    Number(turns),
    { store: forgetfulStore() },
    apiOf,
    ({ summaries }) => {
      turn += 1;
      if (summaries === samples.length) return;
      uncounted(() => [gc!(), gc!()]);
      samples.push({ turn, ms: cpuMs() - excluded, heap: process.memoryUsage().heapUsed });
    },
  );
  assert.equal(results, Number(turns));
  return samples;
});
