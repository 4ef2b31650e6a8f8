import type Anthropic from '@anthropic-ai/sdk';
import { isBlankText, isRecord, wellFormedCopy } from '../../core';
import type { JsonObject, RunParams, LoopState } from '../../core';

const HISTORY_REWRITERS = ['compaction', 'fallbacks'];

/** The state of a new conversation. `tools` are the host's, and go before those in `params`. */
export function startState(
  id: string,
  principal: string | undefined,
  params: RunParams,
  tools: readonly Anthropic.Tool[],
): LoopState {
  if (!isRecord(params) || !Array.isArray(params.messages)) {
    throw new TypeError("run needs the SDK's params, such as { model, max_tokens, messages }.");
  }
  const { messages, tools: extraTools, ...rest } = wellFormedCopy(params);
  for (const tool of params.tools ?? []) checkExtraTool(tool, tools);
  for (const message of messages) checkNotBlank(message);
  const allTools = [...tools, ...(extraTools ?? [])];
  return {
    id,
    revision: 0,
    principal,
    params: storable({ ...rest, ...(allTools.length > 0 ? { tools: allTools } : {}) }),
    messages: messages as Anthropic.MessageParam[],
    callIds: [],
    calls: [],
  };
}

function checkExtraTool(tool: object, hostTools: readonly Anthropic.Tool[]): void {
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
export function storable(params: JsonObject): JsonObject {
  const refused = HISTORY_REWRITERS.find(
    (name) => params[name] !== undefined && params[name] !== null,
  );
  if (refused) {
    throw new TypeError(
      `A run cannot take the "${refused}" parameter, since it rewrites the history. Use respond() in a loop of your own.`,
    );
  }
  if (!Array.isArray(params.mcp_servers)) return params;
  const servers = (params.mcp_servers as JsonObject[]).map(
    ({ authorization_token: _, ...server }) => server,
  );
  return { ...params, mcp_servers: servers };
}
