import type Anthropic from '@anthropic-ai/sdk';
import { isRecord, wellFormedCopy } from '../core/json';
import type { JsonObject } from '../core/json';
import type { RunParams } from '../core/run';
import type { StoredState } from '../core/state';

const HISTORY_REWRITERS = ['compaction', 'fallbacks'];

/** The state of a new conversation. `tools` are the host's, and go before those in `params`. */
export function startState(
  id: string,
  principal: string | undefined,
  params: RunParams,
  tools: readonly Anthropic.Tool[],
): StoredState {
  if (!isRecord(params) || !Array.isArray(params.messages)) {
    throw new TypeError("run needs the SDK's params, such as { model, max_tokens, messages }.");
  }
  const { messages, tools: extraTools, ...rest } = wellFormedCopy(params);
  const taken = extraTools?.find(
    (tool) => 'name' in tool && tools.some(({ name }) => name === tool.name),
  );
  if (taken) {
    throw new TypeError(
      `params.tools repeats "${(taken as Anthropic.Tool).name}". The host adds its own tools, so leave them out.`,
    );
  }
  const allTools = [...tools, ...(extraTools ?? [])];
  return {
    version: 1,
    id,
    revision: 0,
    principal,
    params: storable({ ...rest, ...(allTools.length > 0 ? { tools: allTools } : {}) }),
    messages: messages as Anthropic.MessageParam[],
    callIds: [],
    calls: [],
  };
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
