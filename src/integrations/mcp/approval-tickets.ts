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

/** A question that was put to a user. Another process may read it during a deploy, so the keys are fixed. */
interface Ticket {
  /** The call's id. */
  id: string;
  /** The input that the user saw. */
  shown: JsonObject;
  /** When the user was asked, in milliseconds since the epoch. */
  askedAt?: number;
}

interface TicketState {
  key: Uint8Array;
  /** When each ticket was redeemed, oldest first. */
  redeemed: Map<string, number>;
}

// Over HTTP each request gets a new server, so this state belongs to the host.
const stateByHost = new WeakMap<HostRuntime, TicketState>();

/**
 * The client holds a question's ticket while its user decides, and returns it with the answer. So a
 * ticket is signed, is bound to its subject (the call and the caller), expires, and works only once.
 */
export class ApprovalTickets {
  private readonly codec: RequestStateCodec<Ticket & { subject: string }>;
  private readonly redeemed: Map<string, number>;

  constructor(
    private readonly runtime: HostRuntime,
    secret: string | Uint8Array | undefined,
  ) {
    const state = stateByHost.get(runtime) ?? { key: randomBytes(32), redeemed: new Map() };
    stateByHost.set(runtime, state);
    this.redeemed = state.redeemed;
    this.codec = createRequestStateCodec({
      key: secret ?? state.key,
      ttlSeconds: LIFETIME_SECONDS,
    });
  }

  /** Signs a ticket, to be sent as the `requestState`. */
  issue(ticket: Ticket, subject: unknown): Promise<string> {
    return this.codec.mint({ ...ticket, subject: digest(subject) });
  }

  /** Reads a `requestState`. Throws if it is forged, expired, already used or for another subject. */
  async redeem(state: string, subject: unknown): Promise<Ticket> {
    // The codec's second argument is only for its own binding option. The subject does that job here.
    const ticket = await this.codec.verify(state, undefined as never).catch(() => undefined);
    if (ticket?.subject !== digest(subject)) {
      throw invalidTicket('This approval has expired, or is not for this call. Nothing ran.');
    }
    // With a ledger, a repeat is allowed: it gets the first result, in any process.
    if (!this.runtime.options.ledger) this.markRedeemed(ticket.id);
    return ticket;
  }

  private markRedeemed(id: string): void {
    if (this.redeemed.has(id))
      throw invalidTicket('This approval was already answered. Nothing more ran.');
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

function invalidTicket(message: string): ProtocolError {
  return new ProtocolError(ProtocolErrorCode.InvalidParams, message);
}
