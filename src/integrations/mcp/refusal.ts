import { ProtocolError, ProtocolErrorCode } from '@modelcontextprotocol/server';
import type { Awaitable } from '../../core';
import { isToolError, messageOf } from '../../core';

/** Runs the app's code that says who is asking. If it throws, the request is refused. */
export async function orRefuse<T>(what: string, identify: () => Awaitable<T>): Promise<T> {
  try {
    return await identify();
  } catch (error) {
    if (isToolError(error))
      throw new ProtocolError(ProtocolErrorCode.InvalidRequest, error.message);
    // The client is not yet known to be anyone, so it learns nothing of the app's insides.
    process.emitWarning(`The ${what} of an MCP request could not be made: ${messageOf(error)}`);
    throw new ProtocolError(ProtocolErrorCode.InternalError, 'The request could not be served.');
  }
}
