import { ProtocolError, ProtocolErrorCode } from '@modelcontextprotocol/server';
import type { Awaitable, HostOptions } from '../../core';
import { isToolError, warn } from '../../core';

/** Runs the app's `context` or `principal` function. If it throws, the request gets a protocol error. */
export async function identifyCaller<T>(
  host: HostOptions,
  what: string,
  identify: () => Awaitable<T>,
): Promise<T> {
  try {
    return await identify();
  } catch (error) {
    if (isToolError(error))
      throw new ProtocolError(ProtocolErrorCode.InvalidRequest, error.message);
    // The client is not authenticated yet, so it does not get the error's message.
    warn(host, 'REQUEST_FAILED', `The ${what} of an MCP request could not be made.`, error);
    throw new ProtocolError(ProtocolErrorCode.InternalError, 'The request could not be served.');
  }
}
