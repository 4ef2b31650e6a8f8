import type Anthropic from '@anthropic-ai/sdk';
import { isBlankText, isRecord, noUsage, wellFormedCopy } from '../../core';
import type { JsonObject, RunParams, LoopState } from '../../core';
import { WAIT_TOOL } from '../background/open-calls';
import { asUsers } from '../history/turns';

/** The parameters that a run cannot honour, and why. */
const REFUSED_PARAMS = {
  compaction: 'it rewrites the history',
  fallbacks: 'it rewrites the history',
  thread: 'a run keeps the history itself',
  resumption: 'it belongs to one request',
};

/** The state of a new conversation. The host's tools go before those in `params`. */
export function startState(
  id: string,
  principal: string | undefined,
  params: RunParams,
  hostTools: readonly object[],
): LoopState {
  if (!isRecord(params) || !Array.isArray(params.messages)) {
    throw new TypeError("run needs the SDK's params, such as { model, max_tokens, messages }.");
  }
  const { messages, tools: extraTools, ...rest } = wellFormedCopy(params);
  const tools = toolsBeside(hostTools, params.tools ?? []);
  for (const message of messages) checkNotBlank(message);
  const allTools = [...tools, ...(extraTools ?? [])];
  return {
    id,
    revision: 0,
    principal,
    params: storable({ ...rest, ...(allTools.length > 0 ? { tools: allTools } : {}) }),
    hostTools: tools.map(({ name }) => name as string),
    messages: (messages as Anthropic.MessageParam[]).map((message, at) =>
      at === messages.length - 1 ? asUsers(message) : message,
    ),
    usage: noUsage(),
    callIds: [],
    calls: [],
  };
}

/** The host's tools that go with the app's own. Throws if the two clash. */
export function toolsBeside(hostTools: readonly object[], extras: readonly object[]): JsonObject[] {
  // The app may declare `wait` itself, to give it `max_wait_seconds`.
  const hasOwnWait = (extras as JsonObject[]).some(({ type }) => type === WAIT_TOOL.type);
  const tools = (hostTools as JsonObject[]).filter(
    ({ type }) => !hasOwnWait || type !== WAIT_TOOL.type,
  );
  for (const tool of extras) checkExtraTool(tool as JsonObject, tools);
  return tools;
}

function checkExtraTool(tool: JsonObject, hostTools: readonly JsonObject[]): void {
  const { name, run } = tool as { name?: string; run?: unknown };
  if (hostTools.some((own) => own.name === name)) {
    throw new TypeError(
      `params.tools repeats "${name}". The host adds its own tools, so leave them out.`,
    );
  }
  if (typeof run === 'function') {
    throw new TypeError(
      `params.tools holds the runnable tool "${name}", which would never run there. Give it to the ToolHost as a source.`,
    );
  }
}

/** Throws for a blank message of the user's. Once stored, it would fail every later request too. */
export function checkNotBlank({ role, content }: { role: string; content?: unknown }): void {
  const isBlank = Array.isArray(content)
    ? content.length === 0 || content.some(isBlankText)
    : typeof content === 'string' && content.trim() === '';
  if (role === 'user' && isBlank) {
    throw new TypeError("The user's message is blank, or has blank text. The API would refuse it.");
  }
}

/** Parameters as a state may hold them: without tokens. Throws for one that a run cannot honour. */
export function storable({ fallback_credit_token: _, ...params }: JsonObject): JsonObject {
  for (const [name, why] of Object.entries(REFUSED_PARAMS)) {
    if (!params[name]) continue;
    throw new TypeError(
      `A run cannot take the "${name}" parameter, since ${why}. Use respond() in a loop of your own.`,
    );
  }
  if (!Array.isArray(params.mcp_servers)) return params;
  const servers = (params.mcp_servers as JsonObject[]).map(
    ({ authorization_token: __, ...server }) => server,
  );
  return { ...params, mcp_servers: servers };
}
