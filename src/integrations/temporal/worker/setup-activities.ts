import { createHash } from 'node:crypto';
import { ApplicationFailure } from '@temporalio/common';
import { messageOf, quote } from '../../../core';
import { outputPort, principalOf, runTools, withDefaults } from '../../../internal';
import type { HostRuntime } from '../../../internal';
import type { OutputPort } from '../../../run';
import { refuseSecretsIn } from '../client';
import { checkConversationOptions, oversize, VERSION } from '../protocol';
import type { Activities, ConversationOptions, Opening, ToolList } from '../protocol';
import { refuseRepeat } from './earlier-run';
import { withHeartbeat } from './heartbeat';
import { storableMessage } from './stored-errors';

/** The activities that tell a workflow what only the host knows: its tools, and the types of final answers. */
export function setupActivities(
  runtime: HostRuntime,
  outputs: Record<string, unknown>,
): Pick<Activities, 'toolhostOpen' | 'toolhostRefresh' | 'toolhostOutput'> {
  const ports = new Map(
    Object.entries(outputs).map(([name, type]) => [name, outputPort(runtime, type)]),
  );
  const outputOf = (name: string): OutputPort => {
    const port = ports.get(name);
    if (port) return port;
    throw new Error(
      `output names ${quote(name)}, which is not among the outputs of toolhostActivities.`,
    );
  };
  return {
    async toolhostOpen(input, origin) {
      if (origin) await refuseRepeat(origin);
      return once(runtime, 'The list of tools', () => {
        explained(() => checkStart(runtime, input));
        const output = input.output === undefined ? undefined : outputOf(input.output);
        return openingOf(runtime, input, output);
      });
    },
    toolhostRefresh: (input) => changedTools(runtime, input),
    toolhostOutput: ({ name, text }) =>
      once(runtime, 'The final answer', () => withHeartbeat(() => outputOf(name).check(text))),
  };
}

/** Gives the host's enabled tools, unless their digest is `known`. */
export function changedTools(
  runtime: HostRuntime,
  { context, known }: { context: unknown; known?: string },
): Promise<{ changed?: ToolList }> {
  return once(runtime, 'The list of tools', () => {
    const list = toolListOf(runtime, context);
    return list.digest === known ? {} : { changed: list };
  });
}

function toolListOf(runtime: HostRuntime, context: unknown): ToolList {
  const tools = runTools(runtime, context);
  const digest = createHash('sha256').update(JSON.stringify(tools)).digest('base64');
  return { tools, digest, dropsUnusedWait: runtime.options.asyncTools === false };
}

/** Runs the app's code with no retry, since its mistakes would only come again. */
async function once<T>(runtime: HostRuntime, what: string, work: () => T | Promise<T>): Promise<T> {
  try {
    const result = await work();
    const excess = oversize(result);
    if (excess) throw new Error(`${what} ${excess}.`);
    return result;
  } catch (error) {
    throw ApplicationFailure.nonRetryable(storableMessage(runtime, error));
  }
}

/** Runs toolhost's own checks. They throw a `TypeError`, whose message `once` would withhold. */
function explained<T>(check: () => T): T {
  try {
    return check();
  } catch (error) {
    throw new Error(messageOf(error));
  }
}

// A conversation that `startConversation` did not start meets these checks here for the first time.
function checkStart({ registry }: HostRuntime, options: ConversationOptions): void {
  checkConversationOptions(options);
  refuseSecretsIn(options.context);
  const unknownName = Object.keys(options.toolQueues ?? {}).find(
    (name) => !registry.entries.has(name),
  );
  if (unknownName !== undefined) {
    throw new TypeError(
      `toolQueues names ${quote(unknownName)}, but the host on the workflow's queue has no such tool. That host must list every tool.`,
    );
  }
}

function ownerOf({ options }: HostRuntime, context: unknown): string | undefined {
  if (!options.principal) return undefined;
  // The app's function is called apart from the check of its answer, since its errors may hold anything.
  const answer = options.principal(context);
  return explained(() => principalOf({ principal: () => answer }, context));
}

function openingOf(
  runtime: HostRuntime,
  options: ConversationOptions,
  output: OutputPort | undefined,
): Opening {
  const { context, maxTotalTokens, requestOptions } = options;
  return {
    version: VERSION,
    principal: ownerOf(runtime, context),
    hostTools: toolListOf(runtime, context),
    settings: {
      ...withDefaults(options),
      maxTotalTokens,
      requestOptions,
      outputFormat: output?.format,
      isOwnerUnknown: context != null && !runtime.options.principal,
    },
  };
}
