import { WorkflowNotFoundError } from '@temporalio/client';
import { ApplicationFailure } from '@temporalio/common';
import type { ClaudeClient, ToolHost } from '../../../index';
import { checkOptions, EXPECT, wholeNumber } from '../../../core';
import type { Class, StandardSchema } from '../../../core';
import { isClient, runtimeOf } from '../../../internal';
import { pageOf } from '../protocol';
import type { Activities } from '../protocol';
import { askActivity } from './ask-activity';
import type { McpToken } from './ask-activity';
import { answerActivities, callActivity } from './call-activity';
import { withHeartbeat } from './heartbeat';
import { setupActivities } from './setup-activities';
import { TranscriptCache } from './transcript-cache';

const DEFAULT_CACHE_CHARS = 64_000_000;
// At three bytes a character, this still fits a payload.
const RESTORED_PAGE_CHARS = 600_000;

/**
 * The `activities` of a Temporal worker. Leave out `client` on a worker that only serves tools.
 * `mcpToken` adds each token of `mcp_servers` on the worker, which keeps it out of the history.
 * `cacheChars` is how much of the transcripts the worker keeps in memory. Default: 64 million.
 * `outputs` are the types of final answers, by the names that a conversation's `output` may have.
 *
 * @example
 * ```ts
 * const worker = await Worker.create({
 *   taskQueue: 'support',
 *   workflowsPath: require.resolve('toolhost/temporal/workflow'),
 *   activities: toolhostActivities(host, new Anthropic()),
 * });
 * ```
 */
export function toolhostActivities<C>(
  host: ToolHost<C>,
  client?: ClaudeClient,
  options: {
    mcpToken?: McpToken<C>;
    cacheChars?: number;
    outputs?: Record<string, Class | StandardSchema>;
  } = {},
): Record<string, (input: never) => Promise<unknown>> {
  const runtime = runtimeOf(host);
  checkOptions(
    options,
    {
      mcpToken: EXPECT.callback,
      cacheChars: wholeNumber(0),
      outputs: EXPECT.object,
    },
    'toolhostActivities',
  );
  const toolhostCall = callActivity(runtime, client !== undefined);
  if (client === undefined) return { toolhostCall };
  if (!isClient(client)) {
    throw new TypeError("The second argument must be the Anthropic SDK's client, or client.beta.");
  }
  const transcripts = new TranscriptCache(options.cacheChars ?? DEFAULT_CACHE_CHARS);
  return {
    toolhostCall,
    toolhostAsk: askActivity(
      runtime,
      client,
      transcripts,
      options.mcpToken as McpToken | undefined,
    ),
    ...answerActivities(runtime),
    ...setupActivities(runtime, options.outputs ?? {}),
    toolhostRestore: async ({ runId, cursor }) => {
      const lines = await withHeartbeat(() => transcripts.read(cursor, runId)).catch(
        (error: unknown) => {
          if (!(error instanceof WorkflowNotFoundError)) throw error;
          throw ApplicationFailure.nonRetryable(
            "The conversation is lost: the namespace deleted the workflow's previous run before a worker could copy it.",
          );
        },
      );
      return { restored: pageOf((index) => lines[index] as string, cursor, RESTORED_PAGE_CHARS) };
    },
  } satisfies Activities;
}
