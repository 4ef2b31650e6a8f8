import type { Conversations } from 'toolhost';
import { reply, toolUse } from 'toolhost/testing';
import { saidIn } from '../../conversations/stores/desk';
import { sleep } from '../../support/conversation';
import type { Cluster } from './cluster';

const TOOLS = ['pay', 'refund', 'report', 'erase', 'ship'];

/** Numbers from 0 to 1, the same for the same seed. */
export function seeded(seed: number) {
  let state = seed;
  const next = () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return state / 2 ** 32;
  };
  // Near seeds start alike.
  for (let skipped = 0; skipped < 8; skipped++) next();
  return next;
}

/** A scripted Claude. "m7: pay 20, ship 0" makes two calls, which take that many milliseconds. */
export async function obey({ messages }: any) {
  await sleep(20);
  const [label, commands = ''] = (saidIn(messages.slice(-1)).at(-1) ?? '').split(': ');
  const calls = (/^m\d+$/.test(label!) ? commands.split(', ') : []).flatMap((command, at) => {
    const [name = '', ms] = command.split(' ');
    if (name === 'wait') return toolUse(name, { timeout_seconds: 1 });
    return TOOLS.includes(name) ? toolUse(name, { order: `${label}.${at}`, ms: Number(ms) }) : [];
  });
  const message = calls.length > 0 ? reply(...calls) : reply('Noted.');
  // Enough for a summary every 15 messages.
  return { ...message, usage: { ...message.usage, input_tokens: 100 * messages.length } };
}

/** A message, and when its sender began and was first told that it had been taken. */
export interface Sent {
  id: string;
  text: string;
  sentAt: number;
  acknowledgedAt?: number;
}

/** Customers, managers and webhooks, and what each was told. */
export class Traffic {
  readonly sent: Sent[] = [];
  /** By call id, each verdict that was acknowledged. */
  readonly verdicts: [id: string, approved: boolean][] = [];
  readonly approvalsTried = new Set<string>();

  constructor(
    private readonly cluster: Cluster,
    private readonly reader: Conversations,
    private readonly leaseMs: number,
    private readonly hasBegun: (callId: string) => boolean,
  ) {}

  /** Does one thing to a conversation. */
  async act(id: string, random: () => number) {
    const roll = random();
    if (roll < 0.6) return this.send(id, this.commands(random), random);
    const { pending = [], running = [] } = (await this.reader.get(id).catch(() => undefined)) ?? {};
    const shipment = running.find(({ name }) => name === 'ship');
    // Twice at once: two managers, who may disagree, or a webhook that is delivered again.
    const times = random() < 0.3 ? [1, 2] : [1];
    if (pending[0] && (roll < 0.85 || !shipment))
      await Promise.all(times.map(() => this.decide(id, pending[0]!.id, random)));
    else if (shipment) await Promise.all(times.map(() => this.complete(id, shipment.id, random)));
  }

  /** Sends a message: at times twice at once, and mostly again if that fails. */
  async send(id: string, commands: string, random: () => number) {
    const messageId = `m${this.sent.length}`;
    const sent: Sent = { id, text: `${messageId}: ${commands}`, sentAt: performance.now() };
    this.sent.push(sent);
    const attempt = async () => {
      if (await this.cluster.call(random(), 'send', id, sent.text, { messageId }))
        sent.acknowledgedAt ??= performance.now();
    };
    await Promise.all(random() < 0.1 ? [attempt(), attempt()] : [attempt()]);
    while (!sent.acknowledgedAt && random() < 0.8) await attempt();
  }

  async decide(id: string, callId: string, random: () => number) {
    const approved = random() < 0.7;
    if (approved) this.approvalsTried.add(callId);
    if (await this.cluster.call(random(), 'decide', id, { [callId]: approved }))
      this.verdicts.push([callId, approved]);
  }

  async complete(id: string, callId: string, random: () => number) {
    // A call that is kept behind an approval is open too, but has started no job that could report.
    if (!this.hasBegun(callId)) return;
    await this.cluster.call(random(), 'complete', id, callId, `${callId} arrived`);
  }

  private commands(random: () => number) {
    const kinds = [...TOOLS, 'wait', 'hello'];
    // Some calls outlast the lease, so they depend on its renewal.
    const ms = () => Math.round(random() < 0.06 ? 1.5 * this.leaseMs : random() * 400);
    const one = () => `${kinds[Math.floor(random() * kinds.length)]} ${ms()}`;
    return random() < 0.3 ? `${one()}, ${one()}` : one();
  }
}
