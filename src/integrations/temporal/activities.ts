import { ApplicationFailure } from '@temporalio/common';
import type { ClaudeClient, HostRuntime, ToolHost } from '../../internal';
import { messageOf, quote } from '../../core';
import { DEFAULT_MAX_TURNS, principalOf, runtimeOf } from '../../internal';
import { askActivity } from './ask-activity';
import type { McpToken } from './ask-activity';
import { callActivity } from './call-activity';
import { oversize } from './payload';
import type { Activities, Opening } from './protocol';
import type { ConversationOptions } from './types';

/**
 * The `activities` of a Temporal worker. Leave out `client` on a worker that only serves tools.
 * `mcpToken` adds each token of `mcp_servers` on the worker, which keeps it out of the history.
 */
export function toolhostActivities<C>(
  host: ToolHost<C>,
  client?: ClaudeClient,
  options: { mcpToken?: McpToken<C> } = {},
): Record<string, (input: never) => Promise<unknown>> {
  const runtime = runtimeOf(host);
  const toolhostCall = callActivity(runtime);
  if (client === undefined) return { toolhostCall };
  if (typeof client?.messages?.create !== 'function') {
    throw new TypeError("The second argument must be the Anthropic SDK's client, or client.beta.");
  }
  return {
    toolhostCall,
    toolhostAsk: askActivity(runtime, client, options.mcpToken as McpToken | undefined),
    toolhostOpen: async (input) => {
      try {
        return openingOf(runtime, input);
      } catch (error) {
        throw ApplicationFailure.nonRetryable(messageOf(error));
      }
    },
  } satisfies Activities;
}

// The default is settled here, in the history, so that a release that changes it still replays.
function openingOf(
  { registry, options }: HostRuntime,
  { context, toolQueues = {}, maxTurns = DEFAULT_MAX_TURNS }: ConversationOptions,
): Opening {
  const stranger = Object.keys(toolQueues).find((name) => !registry.entries.has(name));
  if (stranger !== undefined) {
    throw new TypeError(
      `toolQueues names ${quote(stranger)}, but the host on the workflow's queue has no such tool. That host must list every tool.`,
    );
  }
  const principal = principalOf(options, context);
  const opening = { tools: registry.definitions(context), principal, maxTurns };
  const excess = oversize(opening);
  if (excess) throw new Error(`The list of tools ${excess}.`);
  return opening;
}
