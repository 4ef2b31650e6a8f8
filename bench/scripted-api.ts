import { Anthropic } from '@anthropic-ai/sdk';

/** What every side asks with. */
export const REQUEST = { model: 'claude-sonnet-5-6', max_tokens: 1024 };
/** The user's one message. */
export const PROMPT = 'Find my orders.';
/** A dummy key, and an address that no request reaches, since `fetch` is always replaced. */
export const OFFLINE = { apiKey: 'bench-key', baseURL: 'http://127.0.0.1' };

/** Plays prebuilt replies, over and over. Unlike `fakeClaude` it checks nothing, so it costs little. */
export class ScriptedApi {
  private readonly bodies: string[];
  private played = 0;
  private lastBody: unknown;

  constructor(replies: readonly Anthropic.Message[]) {
    this.bodies = replies.map((reply) => JSON.stringify(reply));
  }

  readonly fetch = async (_url: unknown, init?: RequestInit): Promise<Response> => {
    this.lastBody = init?.body;
    const body = this.bodies[this.played++ % this.bodies.length];
    return new Response(body, { headers: { 'content-type': 'application/json' } });
  };

  /** How many requests it has had. */
  get requestCount(): number {
    return this.played;
  }

  /** The body of the latest request. */
  get lastRequest(): Anthropic.MessageCreateParams {
    return JSON.parse(this.lastBody as string) as Anthropic.MessageCreateParams;
  }

  /** A real SDK client over this script. */
  client(): Anthropic {
    const { fetch } = this;
    return new Anthropic({ ...OFFLINE, webhookKey: null, openTelemetry: false, fetch });
  }
}
