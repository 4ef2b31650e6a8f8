import { memoryStore } from 'toolhost';
import type { ConversationStore } from 'toolhost';
import { verdict, whole } from '../report';
import type { Section } from '../report';
import { chatOf, prose, wholeTranscript } from '../stored-chats';
import type { ChatShape } from '../stored-chats';

const TURNS = 500;
const MAX_RATIO = 3;
const MAX_GROWTH = 12;

const SHAPES: Record<string, ChatShape> = {
  'A tool call in each turn': { question: 100, result: 1500, answer: 400 },
  'Text only': { question: 100, answer: 400 },
  'One-line messages': { question: 20, answer: 40 },
};

/** The bytes of all records that a chat hands to its store, and of its transcript. */
async function bytesOf(
  shape: ChatShape,
  turns: number,
): Promise<{ written: number; transcript: number }> {
  const inner = memoryStore();
  let written = 0;
  const store: ConversationStore = {
    ...inner,
    append(lease, record) {
      for (const { text } of [record, ...(record.pending ?? []), ...(record.entries ?? [])])
        written += Buffer.byteLength(text);
      return inner.append(lease, record);
    },
  };
  const chat = chatOf(shape, { store });
  for (let turn = 0; turn < turns; turn++) {
    await chat.send('chat', prose(`${turn}.`, shape.question), { messageId: crypto.randomUUID() });
  }
  const messages = await wholeTranscript(chat, 'chat', shape, turns);
  return { written, transcript: Buffer.byteLength(JSON.stringify(messages)) };
}

/** What `Conversations` writes for a long chat. */
export const storedBytes: Section = {
  title: 'A stored chat',
  async check() {
    for (const shape of Object.values(SHAPES)) await bytesOf(shape, 3);
  },
  async measure() {
    const rows = [
      [`${TURNS} turns`, 'Transcript', 'Written', 'Ratio', 'At most', 'Growth', 'At most'],
    ];
    for (const [title, shape] of Object.entries(SHAPES)) {
      const { written, transcript } = await bytesOf(shape, TURNS);
      const ratio = written / transcript;
      const growth = written / (await bytesOf(shape, TURNS / 10)).written;
      rows.push([
        title,
        whole(transcript),
        whole(written),
        ratio.toFixed(2),
        verdict(MAX_RATIO, ratio <= MAX_RATIO),
        growth.toFixed(1),
        verdict(MAX_GROWTH, growth <= MAX_GROWTH),
      ]);
    }
    return [rows];
  },
};
