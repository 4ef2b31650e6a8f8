import type { Conversations, WatchEvent } from 'toolhost';
import { reply, toolUse } from 'toolhost/testing';
import { blocksIn, saidIn } from '../../conversations/stores/desk';
import { sleep } from '../../support/conversation';
import { until } from '../support/children';
import type { Cluster } from './cluster';

const MAILS = Array(6).fill('mail 900').join(', ');
const MAX_WIND_UP_ROUNDS = 25;
const COMMANDS = ['pay', 'refund', 'report', 'erase', 'ship', 'mail', 'hello'];
/** Such as `ann-3/m7`, and for an order `ann-3/m7/12`. They tell the checks whose a request or a call is. */
export const LABEL = /\b[a-z]+-\d+\/m\d+/;
const ORDER = /\b[a-z]+-\d+\/m\d+\/\d+/g;

export const ordersIn = (value: unknown) => [...new Set(JSON.stringify(value).match(ORDER))];

/** A scripted Claude that gives each call an order of its own, and whose summaries list every order. */
export class OwnersClaude {
  /** When each order was given to a call. */
  readonly orderedAt = new Map<string, number>();

  answer({ messages }: any) {
    const said = saidIn(messages.slice(-1)).at(-1) ?? '';
    if (said.includes('summary of the conversation'))
      return reply(
        `Since ${LABEL.exec(JSON.stringify(messages))![0]}: ${ordersIn(messages).join(' ')}`,
      );
    const [label = '', commands = ''] = said.split(': ');
    const calls = (LABEL.exec(label)?.[0] === label ? commands.split(', ') : []).flatMap(
      (command) => {
        const [name = '', ms] = command.split(' ');
        if (!COMMANDS.includes(name) || name === 'hello') return [];
        const order = `${label}/${this.orderedAt.size}`;
        this.orderedAt.set(order, Date.now());
        return toolUse(name, { order, ms: Number(ms) });
      },
    );
    const message = calls.length > 0 ? reply(...calls) : reply(`Noted, ${crypto.randomUUID()}.`);
    return { ...message, usage: { ...message.usage, input_tokens: 150 * messages.length } };
  }
}

/** A stop that was acknowledged, and when its sender next let the conversation go on. */
export interface Stop {
  label: string;
  at: number;
  goesOnAt: number;
}

/** What the owners were told, for the checks. */
export class Log {
  readonly stops: Stop[] = [];
  readonly purged: string[] = [];
  /** For each chat that was kept: what its watcher was given, and what is stored. */
  readonly watched: { id: string; given: string[]; stored: string[]; repeats: string[] }[] = [];
  rewinds = 0;
}

/** One user's one chat, which they stop, edit and watch. The chat's id is also its owner's name. */
export class OwnedChat {
  private readonly as: { context: string };
  private readonly events: WatchEvent[] = [];
  private readonly watching = new AbortController();
  private readonly watcher: Promise<void>;
  /** By the id of an edit, that of the message that it replaces. */
  private readonly replaced = new Map<string, string>();
  private lastStop: Stop | undefined;
  private count = 0;

  constructor(
    private readonly id: string,
    private readonly cluster: Cluster,
    private readonly reader: Conversations<string>,
    private readonly random: () => number,
    private readonly log: Log,
  ) {
    this.as = { context: id };
    this.watcher = this.watch();
  }

  /** Does one thing. */
  async act() {
    const roll = this.random();
    const { turns = [], pending = [] } = (await this.get()) ?? {};
    const earlier = turns[Math.floor(this.random() * turns.length)];
    if (this.lastStop) this.lastStop.goesOnAt = Date.now();
    this.lastStop = undefined;
    if (roll < 0.25) await this.sendAndStop();
    else if (roll < 0.4 && earlier) await this.send(this.commands(), earlier.id).ended;
    else if (roll < 0.55 && earlier) await this.call('regenerate', this.id, this.as);
    else if (pending[0]) await this.call('decide', this.id, { [pending[0].id]: true }, this.as);
    else await this.send(this.commands()).ended;
  }

  /** Has the owner's chats erased, in the middle of a turn. */
  async purge() {
    // An approved call leaves a row in the ledger.
    await this.send('refund 0').ended;
    for (const { id } of (await this.get())?.pending ?? [])
      await this.call('decide', this.id, { [id]: true }, this.as);
    const { ended, isStored } = this.send(`report 2500, ${MAILS}`);
    // Otherwise the message could come after the purge, and begin a new chat.
    if (!(await isStored())) await ended;
    await until(() => this.call('purge', { principal: this.id }));
    await ended;
    this.log.purged.push(this.id);
    this.watching.abort();
    await this.watcher;
  }

  /** Ends all that is open, and compares the watcher's view with the stored one. */
  async windUp() {
    if (this.lastStop) this.lastStop.goesOnAt = Date.now();
    let rounds = 0;
    const stored = await until(async () => {
      if (++rounds > MAX_WIND_UP_ROUNDS) {
        const { messages, ...open } = (await this.get()) ?? {};
        const facts = [this.cluster.endings, open, messages?.slice(-4)];
        throw new Error(`${this.id} does not come to rest: ${JSON.stringify(facts)}`);
      }
      if (rounds > 1) await sleep(1000);
      if (!(await this.send('hello', undefined, 'decline').ended)) return undefined;
      const chat = await this.get();
      for (const { id, name } of chat?.running ?? [])
        if (name === 'ship') await this.call('complete', this.id, id, 'Arrived.', this.as);
      return chat && !chat.busy && chat.running.length + chat.finished.length === 0 && chat;
    });
    const lines = stored.messages.flatMap(({ role, content }, at) => {
      const turn = stored.turns.find(({ index }) => index === at);
      return turn?.id ?? (role === 'assistant' ? JSON.stringify(content) : []);
    });
    const results = blocksIn(stored.messages).filter(
      (one) => one.type === 'tool_result' && !one.status,
    );
    const expected = lines.filter((line) => !line.includes('(no reply)'));
    await until(() => this.transcript().at(-1) === expected.at(-1));
    this.watching.abort();
    await this.watcher;
    const told = this.events.flatMap((event) => (event.type === 'tool_result' ? event.id : []));
    const resultIds = results.map((one) => one.tool_use_id);
    this.log.watched.push({
      id: this.id,
      given: [...this.transcript(), ...resultIds.filter((id) => told.includes(id))],
      stored: [...expected, ...resultIds],
      repeats: told.filter((id, at) => told.indexOf(id) !== at),
    });
    this.log.rewinds += this.events.filter(({ type }) => type === 'rewind').length;
  }

  private async sendAndStop() {
    const { label, ended, isStored } = this.send(this.random() < 0.7 ? MAILS : this.commands());
    if (await isStored()) {
      await sleep(this.random() * 800);
      await until(() => this.call('stop', this.id, this.as));
      this.lastStop = { label, at: Date.now(), goesOnAt: Infinity };
      this.log.stops.push(this.lastStop);
    }
    await ended;
  }

  private send(commands: string, replaces?: string, pending?: 'decline') {
    const label = `${this.id}/m${this.count++}`;
    if (replaces) this.replaced.set(label, replaces);
    let isOver = false;
    const options = { ...this.as, messageId: label, replaces, pending };
    const ended = this.call('send', this.id, `${label}: ${commands}`, options).finally(
      () => (isOver = true),
    );
    const isStored = async () => {
      for (let isLastLook = false; !isLastLook; await sleep(100)) {
        isLastLook = isOver;
        if ((await this.get())?.messageIds.includes(label)) return true;
      }
      return false;
    };
    return { label, ended, isStored };
  }

  private async watch() {
    const options = { ...this.as, signal: this.watching.signal };
    // Only a watch that could not begin is begun again.
    for (let isOver = false; !isOver;) {
      try {
        for await (const event of this.reader.watch(this.id, options)) this.events.push(event);
        isOver = true;
      } catch (error: any) {
        if (error.code !== 'STORE_DOWN' || this.events.length > 0) throw error;
      }
    }
  }

  /** The ids of the user's messages and Claude's replies, as a page would show them from the events. */
  private transcript() {
    let lines: string[] = [];
    for (const [at, event] of this.events.entries()) {
      if (event.type === 'message') lines.push(JSON.stringify(event.message.content));
      if (event.type !== 'user_message') continue;
      if (this.events.slice(0, at).findLast(isTurnStart)?.type === 'rewind')
        lines = lines.slice(
          0,
          lines.indexOf(lines.includes(event.id) ? event.id : this.replaced.get(event.id)!),
        );
      lines.push(event.id);
    }
    return lines;
  }

  private commands() {
    const { random } = this;
    const one = () =>
      `${COMMANDS[Math.floor(random() * COMMANDS.length)]} ${Math.round(random() * 1200)}`;
    return random() < 0.4 ? `${one()}, ${one()}` : one();
  }

  private get() {
    return this.reader.get(this.id, this.as).catch((error) => {
      if (error.code !== 'STORE_DOWN') throw error;
      return undefined;
    });
  }

  private call(method: string, ...args: unknown[]) {
    return this.cluster.call(this.random(), `owned.${method}`, ...args);
  }
}

const isTurnStart = ({ type }: WatchEvent) => type === 'rewind' || type === 'user_message';
