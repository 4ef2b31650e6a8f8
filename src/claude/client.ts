import type Anthropic from '@anthropic-ai/sdk';

/** The SDK's options for one request, such as `headers` and `timeout`. The signal is the run's own. */
export type RequestOptions = Omit<Anthropic.RequestOptions, 'signal'>;

/** The SDK's client, by shape, so that `client.beta` and the Bedrock and Vertex clients fit too. */
export interface ClaudeClient {
  messages: {
    create(body: never, options?: { signal?: AbortSignal }): PromiseLike<unknown>;
  };
}
