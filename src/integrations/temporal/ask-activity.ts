import { ApplicationFailure } from '@temporalio/common';
import { askClaude } from '../../internal';
import type { ClaudeClient, HostRuntime } from '../../internal';
import type { Awaitable, JsonObject } from '../../core';
import { clip, messageOf } from '../../core';
import type { Request } from '../../run';
import { callsIn } from '../../run';
import { isCancelledByWorkflow, withHeartbeat } from './heartbeat';
import { oversize } from './payload';
import type { Activities, ToolPlan } from './protocol';
import { RequestCache } from './request-cache';

const MAX_FAILURE_CHARS = 2000;
const PASSING_CLIENT_ERRORS = [408, 409, 429];

/** Gives the `authorization_token` of an entry of `mcp_servers`, or undefined if it needs none. */
export type McpToken<C = unknown> = (
  server: { name: string; url: string },
  context: C,
) => Awaitable<string | undefined>;

/** The activity that sends one request to Claude. */
export function askActivity(
  runtime: HostRuntime,
  client: ClaudeClient,
  mcpToken: McpToken | undefined,
): Activities['toolhostAsk'] {
  const requests = new RequestCache();
  return async ({ mark, context }) => {
    const reply = await withHeartbeat(async (signal) => {
      const request = await withTokens(await requests.read(mark), mcpToken, context);
      return askClaude(client, request, signal, undefined);
    }).catch((error: unknown) => {
      throw isCancelledByWorkflow() ? error : failureOf(error);
    });
    const names = new Set(callsIn(reply.message.content).map(({ name }) => name));
    const plans = [...names].map((name) => planOf(runtime, name));
    const turn = { reply, plans, concurrency: runtime.concurrency };
    const excess = oversize(turn);
    if (excess) throw ApplicationFailure.nonRetryable(`Claude's reply ${excess}.`);
    return turn;
  };
}

async function withTokens(
  request: Request,
  mcpToken: McpToken | undefined,
  context: unknown,
): Promise<Request> {
  if (!mcpToken || !Array.isArray(request.mcp_servers)) return request;
  const servers = (request.mcp_servers as Parameters<McpToken>[0][]).map(
    async (server): Promise<JsonObject> => ({
      ...server,
      authorization_token: await mcpToken(server, context),
    }),
  );
  return { ...request, mcp_servers: await Promise.all(servers) };
}

// Only the message goes into the history: an error's causes may hold headers.
function failureOf(error: unknown): ApplicationFailure {
  const status = (error as { status?: unknown } | null)?.status;
  return ApplicationFailure.create({
    message: clip(messageOf(error), MAX_FAILURE_CHARS),
    nonRetryable:
      typeof status === 'number' && status < 500 && !PASSING_CLIENT_ERRORS.includes(status),
  });
}

function planOf(runtime: HostRuntime, name: string): ToolPlan {
  const entry = runtime.registry.entries.get(name);
  const { requiresApproval, ...traits } = runtime.traits(name);
  return {
    name,
    ...traits,
    gated: requiresApproval,
    idempotent: entry?.options.idempotent ?? false,
    timeoutMs: runtime.timeoutOf(entry),
  };
}
