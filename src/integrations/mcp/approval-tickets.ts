import { createHash, randomBytes } from 'node:crypto';
import {
  createRequestStateCodec,
  ProtocolError,
  ProtocolErrorCode,
} from '@modelcontextprotocol/server';
import type { RequestStateCodec } from '@modelcontextprotocol/server';
import { canonicalJson } from '../../core';
import type { JsonObject } from '../../core';
import type { HostRuntime } from '../../internal';

const LIFETIME_SECONDS = 600;
const REMEMBER_MS = 2 * LIFETIME_SECONDS * 1000;

/** A question that was put to a user: the call's id, and the input that they saw. */
export interface Ticket {
  id: string;
  shown: JsonObject;
}

interface HostMemory {
  key: Uint8Array;
  /** When each ticket was redeemed, oldest first. */
  redeemed: Map<string, number>;
}

// Over HTTP each request gets a new server, so what must outlast one is kept by host.
const memories = new WeakMap<HostRuntime, HostMemory>();

/**
 * The client holds a question's ticket while its user decides, and returns it with the answer. So a
 * ticket is signed, names its subject (the call and the caller), expires, and runs one call at most.
 */
export class ApprovalTickets {
  private readonly codec: RequestStateCodec<Ticket & { subject: string }>;
  private readonly redeemed: Map<string, number>;

  constructor(
    private readonly runtime: HostRuntime,
    secret: string | Uint8Array | undefined,
  ) {
    const memory = memories.get(runtime) ?? { key: randomBytes(32), redeemed: new Map() };
    memories.set(runtime, memory);
    this.redeemed = memory.redeemed;
    this.codec = createRequestStateCodec({
      key: secret ?? memory.key,
      ttlSeconds: LIFETIME_SECONDS,
    });
  }

  /** The ticket as a `requestState`. */
  issue(ticket: Ticket, subject: unknown): Promise<string> {
    return this.codec.mint({ ...ticket, subject: digest(subject) });
  }

  /** The ticket in a `requestState`. Throws unless it is ours, live, unspent and for this subject. */
  async redeem(state: string, subject: unknown): Promise<Ticket> {
    // The codec reads its second argument only to bind, which the subject does here.
    const ticket = await this.codec.verify(state, undefined as never).catch(() => undefined);
    if (ticket?.subject !== digest(subject)) {
      throw refusal('This approval has expired, or is not for this call. Nothing ran.');
    }
    // A ledger does better: it answers a repeat with the first result, in any process.
    if (!this.runtime.options.ledger) this.spend(ticket.id);
    return ticket;
  }

  private spend(id: string): void {
    if (this.redeemed.has(id))
      throw refusal('This approval was already answered. Nothing more ran.');
    const now = Date.now();
    for (const [oldId, time] of this.redeemed) {
      if (now - time < REMEMBER_MS) break;
      this.redeemed.delete(oldId);
    }
    this.redeemed.set(id, now);
  }
}

function digest(subject: unknown): string {
  return createHash('sha256').update(canonicalJson(subject)).digest('base64url');
}

function refusal(message: string): ProtocolError {
  return new ProtocolError(ProtocolErrorCode.InvalidParams, message);
}
