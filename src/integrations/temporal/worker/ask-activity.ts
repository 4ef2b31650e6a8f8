import { activityInfo } from '@temporalio/activity';
import { ApplicationFailure, CancelledFailure } from '@temporalio/common';
import { askClaude, isAudited } from '../../../internal';
import type { ClaudeClient } from '../../../index';
import type { HostRuntime } from '../../../internal';
import type { Awaitable, JsonObject } from '../../../core';
import type { Reply, Request } from '../../../run';
import { callsIn, withCacheMarks } from '../../../run';
import { oversize, truncateDepth, VERSION } from '../protocol';
import type { Activities, AskInput, Turn } from '../protocol';
import { Attempt, finish } from './attempt';
import { withHeartbeat } from './heartbeat';
import { failureBeforeAnswer, failureOf } from './request-failure';
import { changedTools } from './setup-activities';
import { planOf } from './tool-plan';
import type { TranscriptCache } from './transcript-cache';

// Temporal allows 2,000 pending activities. JSON would also turn a host's Infinity into null.
const MAX_CONCURRENCY = 1000;

/** Gives the `authorization_token` of an entry of `mcp_servers`, or undefined if it needs none. */
export type McpToken<C = unknown> = (
  server: { name: string; url: string },
  context: C,
) => Awaitable<string | undefined>;

/** The activity that sends one request to Claude. */
export function askActivity(
  runtime: HostRuntime,
  client: ClaudeClient,
  transcripts: TranscriptCache,
  mcpToken: McpToken | undefined,
): Activities['toolhostAsk'] {
  async function ask(input: AskInput, attempt: Attempt): Promise<Turn> {
    const { mark, context, cache, attempts, principal, purpose = 'reply' } = input;
    const conversationId = activityInfo().workflowExecution?.workflowId as string;
    const payer = { conversationId, principal, purpose };
    // Temporal retries the request, so the SDK's retries would multiply the attempts.
    const options = { maxRetries: 0, ...input.requestOptions };
    let isSent = false;
    let reply: Reply;
    try {
      const [params, ...messages] = (await transcripts.read(mark)).map((line) => JSON.parse(line));
      const request = await withTokens({ ...params, messages }, mcpToken, context);
      // A mark moves with each request. In the workflow, that would outdate every worker's copy.
      const marked = withCacheMarks(request, cache);
      isSent = true;
      reply = await askClaude(client, marked, attempt.signal, undefined, options, {
        report:
          runtime.options.onUsage &&
          ((bill) => runtime.reportUsage({ ...payer, ...bill }, attempt.signal)),
      });
    } catch (error) {
      // The error itself is never thrown on, since Temporal would store it with all its causes.
      if (attempt.isCancelled) throw new CancelledFailure('CANCELLED');
      if (isSent && !attempt.signal.aborted) throw failureOf(runtime, error, attempts);
      throw failureBeforeAnswer(runtime, error);
    }
    const names = new Set(callsIn(reply.message.content).map(({ name }) => name));
    const plans = [...names].map((name) => planOf(runtime, name, context));
    const concurrency = Math.min(runtime.concurrency, MAX_CONCURRENCY);
    // What is left of a truncated input is still too deep for the loop, which tells Claude so.
    const turn = {
      version: VERSION,
      reply: truncateDepth(reply),
      plans,
      concurrency,
      isAudited: isAudited(runtime.options),
      hasOnCall: runtime.options.onCall !== undefined,
    };
    const excess = oversize(turn);
    if (excess) throw ApplicationFailure.nonRetryable(`Claude's reply ${excess}.`);
    return turn;
  }

  return async (input) => {
    const { context, known } = input;
    const { changed } = known === undefined ? {} : await changedTools(runtime, { context, known });
    if (changed) return { changed };
    const attempt = new Attempt(true);
    const outcome = attempt.run(() => ask(input, attempt));
    return withHeartbeat(() => finish(attempt, outcome));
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
