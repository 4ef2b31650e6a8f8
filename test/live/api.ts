import Anthropic, { APIError, type ClientOptions } from '@anthropic-ai/sdk';
import { parseJson, tokensIn } from '../../src/core';

// The API adds instructions of its own to a request that has tools.
const HIDDEN_PROMPT_TOKENS = 2000;
/** No context window takes a body of this size, so the API refuses it and bills nothing. */
export const OVERSIZE_BYTES = 6_000_000;

/** One request of the suite, and what the API answered. */
export interface Exchange {
  request: Anthropic.MessageCreateParams;
  status: number;
  reply?: Anthropic.Message;
  error?: string;
}

/** The API as the checks use it: every request is logged, and none is sent past the budget. */
export class Api {
  readonly client: Anthropic;
  readonly params: { model: string; max_tokens: number };
  /** The exchanges of the check that is running. */
  log: Exchange[] = [];
  spent = 0;
  isOverBudget = false;

  constructor(
    model: string,
    readonly budget: number,
    options: ClientOptions = {},
  ) {
    this.params = { model, max_tokens: 4096 };
    const upstream = options.fetch ?? fetch;
    this.client = new Anthropic({
      ...options,
      fetch: (url, init) => this.metered(init!.body as string, () => upstream(url, init)),
    });
  }

  /** Sends one request as it is. */
  ask(body: object): Promise<Anthropic.Message> {
    return this.client.messages.create({ ...this.params, messages: [], ...body });
  }

  /** The error with which the API refuses a request. Undefined if it takes the request. */
  async refusalOf(body: object): Promise<APIError | undefined> {
    try {
      await this.ask(body);
      return undefined;
    } catch (error) {
      if (isAboutRequest(error)) return error;
      throw error;
    }
  }

  private async metered(body: string, send: () => Promise<Response>): Promise<Response> {
    const request = JSON.parse(body) as Anthropic.MessageCreateParams;
    // A token is at least one byte.
    const bytes = Buffer.byteLength(body);
    const input = bytes >= OVERSIZE_BYTES ? 0 : bytes + HIDDEN_PROMPT_TOKENS;
    this.isOverBudget ||= this.spent + input + Math.max(request.max_tokens, 0) > this.budget;
    // The SDK would retry a rejection, and recovery a 400.
    if (this.isOverBudget) return new Response('The budget is spent.', { status: 402 });

    const response = await send();
    const text = await response.text();
    const { ok, status } = response;
    const reply = ok ? (parseJson(text) as Anthropic.Message | undefined) : undefined;
    // A reply that does not say what it cost counts as the most that it could have.
    if (ok) this.spent += reply?.usage ? tokensIn(reply.usage) : bytes + request.max_tokens;
    this.log.push({ request, status, reply, error: ok ? undefined : text });
    return new Response(text, response);
  }
}

/** Whether an error is the API's verdict on a request, and not on the key, the account or its own health. */
export function isAboutRequest(error: unknown): error is APIError {
  return error instanceof APIError && [400, 404, 413, 422].includes(error.status as number);
}
