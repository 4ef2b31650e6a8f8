import { Content, Conversations, memoryStore, Param, Tool, ToolHost } from 'toolhost';
import type { ConversationsOptions, MessageInput, RunEvent } from 'toolhost';
import { fakeClaude, reply, thinking, toolUse } from 'toolhost/testing';
import { png } from '../../support/png';
import { isSummaryRequest, PARAMS } from '../long-runs/support';

export const text = (words: string) => ({ type: 'text', text: words });
export const link = (url: string) => ({ type: 'image', source: { type: 'url', url } });
/** An image that its side tells from any other. */
export const base64Of = (side: number, bytes?: number) => png(side, bytes).toString('base64');
export const photo = (side: number, bytes?: number) => ({
  type: 'image',
  source: { type: 'base64', media_type: 'image/png', data: base64Of(side, bytes) },
});

/** A stored chat with a scripted Claude, which gives the replies in `next` and otherwise "Fine.". */
export function chatWith(options: Partial<ConversationsOptions> = {}, contextWindow?: number) {
  const ran: string[] = [];
  class Office {
    @Tool('Saves a note.') save(@Param('note') note: string) {
      ran.push(note);
      return `Saved as ${note.toUpperCase()}.`;
    }
    @Tool({ description: 'Looks something up.', readOnly: true }) look() {
      return 'Looked.';
    }
    @Tool('Takes a photo.') shoot(
      @Param('side') side: number,
      @Param('bytes', { default: 0 }) bytes: number,
    ) {
      return [Content.text('A photo.'), Content.image(png(side, bytes || undefined))];
    }
    @Tool({ description: 'Pays.', needsApproval: true }) pay() {
      ran.push('paid');
      return 'Paid.';
    }
  }
  const next: ReturnType<typeof reply>[] = [];
  const claude = fakeClaude(
    (request) =>
      isSummaryRequest(request) ? reply('S.') : (next.shift() ?? reply(thinking('Hm.'), 'Fine.')),
    { contextWindow },
  );
  const host = new ToolHost([Office], { asyncTools: true });
  const store = memoryStore();
  const chat = new Conversations(host, claude.client, { store, params: PARAMS, ...options });
  const events: Extract<RunEvent, { type: 'recovery' }>[] = [];
  const onEvent = (event: RunEvent) => event.type === 'recovery' && events.push(event);
  return {
    claude,
    host,
    chat,
    next,
    ran,
    events,
    send: (message: MessageInput, messageId?: string) =>
      chat.send('a', message, { onEvent, messageId }),
    /** The messages of the last request, as text. */
    seen: () => JSON.stringify(claude.requests.at(-1)!.messages),
    said: async () => JSON.stringify((await chat.get('a'))!.messages),
    kinds: () => events.map(({ leftOut }) => leftOut.map(({ kind }) => kind).join(', ')),
    /** How many requests some work takes. */
    async requestsOf(work: () => Promise<unknown>) {
      const before = claude.requests.length;
      await work();
      return claude.requests.length - before;
    },
  };
}

export const save = (note: string, id?: string) => toolUse('save', { note }, id);
export const inContainer = (id: string, message = reply(thinking('Hm.'), 'Ran.')) => ({
  ...message,
  container: { id, expires_at: '', skills: null },
});
