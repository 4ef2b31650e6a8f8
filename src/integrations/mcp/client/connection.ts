import { ToolError } from '../../../index';
import type { ToolContext } from '../../../index';
import { isRecord, MAX_TIMER_MS, messageOf } from '../../../core';
import type { Awaitable, JsonObject } from '../../../core';
import { RAN_BUT_UNREADABLE } from './result';
import type { AnyClient, McpProgress, McpResult, McpSdkClient, McpTool } from './types';

const INVALID_PARAMS = -32602;
// The older client and server check a result against the tool's outputSchema, when the tool has already run.
const RESULT_REFUSED =
  /(Structured content does not match|Failed to validate structured content|did not return structured content|Output validation error)/;
// A proxy that gives up waiting may answer with these, while the server goes on.
const TIMED_OUT = [408, 499];

/** A client, and its calls under way. */
interface Session {
  client: AnyClient;
  calls: number;
}

/** The way to one server. With `connect`, it replaces a client whose session has ended. */
export class Connection {
  private session: Session;
  private renewal: Promise<void> | undefined;

  constructor(
    client: AnyClient,
    private connect: (() => Awaitable<AnyClient>) | undefined,
  ) {
    this.session = { client, calls: 0 };
  }

  /** Calls a tool. Its error says whether the tool ran, as far as that is known. */
  async call(tool: McpTool, input: JsonObject, ctx: ToolContext): Promise<McpResult> {
    for (let isRetry = false; ; isRetry = true) {
      const { session } = this;
      session.calls++;
      try {
        return await send(session.client, tool, input, ctx);
      } catch (cause) {
        if (isRetry || !this.connect || !hasSessionEnded(cause)) throw failureOf(cause);
      } finally {
        session.calls--;
        this.closeIfReplaced(session);
      }
      // The server never took the call, so it is safe to send again.
      if (session === this.session) await (this.renewal ??= this.renew());
      ctx.signal.throwIfAborted();
    }
  }

  /** Closes the client, and connects no more. */
  async close(): Promise<void> {
    this.connect = undefined;
    await this.renewal?.catch(() => undefined);
    await this.session.client.close?.();
  }

  private async renew(): Promise<void> {
    const old = this.session;
    try {
      // Through a promise, so that `renewal` is set before a `connect` that throws at once clears it.
      this.session = { client: await Promise.resolve().then(this.connect), calls: 0 };
    } catch (cause) {
      throw new ToolError('The MCP server cannot be reached, so the call did not run.', { cause });
    } finally {
      this.renewal = undefined;
    }
    this.closeIfReplaced(old);
  }

  // Closing it sooner would lose the answers to its other calls.
  private closeIfReplaced(session: Session): void {
    if (session === this.session || session.calls > 0) return;
    if (session.client !== this.session.client)
      Promise.resolve(session.client.close?.()).catch(() => undefined);
  }
}

async function send(
  client: AnyClient,
  { name, inputSchema }: McpTool,
  input: JsonObject,
  ctx: ToolContext,
): Promise<McpResult> {
  const onprogress = ({ message, progress, total }: McpProgress): void =>
    ctx.progress(message ?? (total === undefined ? `${progress}` : `${progress} of ${total}`));
  // The host's timeout aborts the call, so the client's own (60 seconds by default) must not fire first.
  const options = { signal: ctx.signal, timeout: MAX_TIMER_MS, onprogress };
  const params = { name, arguments: input };
  if (isSdkClient(client)) return client.callTool(params, undefined, options);
  // Given a definition with no outputSchema, the client does not throw away a result that misses it.
  const withDefinition = { ...options, toolDefinition: { name, inputSchema } };
  return client.callTool(params, withDefinition);
}

// In `@modelcontextprotocol/sdk` it is `callTool(params, resultSchema = …, options)`, of length 1.
function isSdkClient(client: AnyClient): client is McpSdkClient {
  const { length } = client.callTool;
  return length === 3 || (length === 1 && 'getServerCapabilities' in client);
}

function failureOf(cause: unknown): Error {
  const message = messageOf(cause);
  if (RESULT_REFUSED.test(message)) return new ToolError(RAN_BUT_UNREADABLE, { cause });
  if (hasSessionEnded(cause)) {
    return new ToolError('The session with the MCP server has ended, so the call did not run.', {
      cause,
    });
  }
  const status = statusOf(cause);
  if (status >= 400 && status < 500 && !TIMED_OUT.includes(status)) {
    return new ToolError(`The MCP server refused the call (HTTP ${status}), so it did not run.`, {
      cause,
    });
  }
  // Older servers report invalid input this way, and Claude needs the reason to correct it.
  if (isRecord(cause) && cause.code === INVALID_PARAMS) return new ToolError(message);
  return new Error(`The call to the MCP server failed, and may have taken effect: ${message}`, {
    cause,
  });
}

// The protocol says 404. Many servers answer 400, and a client that has closed sends nothing.
function hasSessionEnded(error: unknown): boolean {
  const [status, message] = [statusOf(error), messageOf(error)];
  const isUnsent = isRecord(error) && typeof error.code !== 'number' && message === 'Not connected';
  return status === 404 || (status === 400 && /session/i.test(message)) || isUnsent;
}

/** The HTTP status with which the request was answered, or 0. A tool's own error may hold any `code`. */
function statusOf(error: unknown): number {
  if (!isRecord(error) || !/^(Streamable HTTP error: )?Error POSTing/.test(messageOf(error)))
    return 0;
  if (error.name === 'ProtocolError') return 0;
  return Number(error.status ?? error.code) || 0;
}
