/** The SDK's client, by shape, so that `client.beta` and the Bedrock and Vertex clients fit too. */
export interface ClaudeClient {
  messages: {
    create(body: never, options?: { signal?: AbortSignal }): PromiseLike<unknown>;
  };
}
