import { types } from 'node:util';
import { isRecord, withoutUndefined } from '../../core';
import type { JsonObject, Middleware } from '../../core';
import { ToolHost } from '../../index';
import { customSource } from '../../internal';
import type { HostRuntime, RegisteredTool } from '../../internal';

const DONE = 'done';

// Nobody would complete a deferred call, so its note is its result, and the model goes on.
const answerAtOnce: Middleware = ({ ctx }, next) => {
  Object.assign(ctx, { defer: (note: string) => note });
  return next();
};

/**
 * A host that shows Claude the same tools and checks their input in the same way, but holds only the
 * `readOnly` methods. The others are not guarded but absent, so no path through the loop can run one.
 */
export function standIn(runtime: HostRuntime, results: Record<string, unknown>): ToolHost {
  const answers = new Map(Object.entries(results));
  for (const [name, { options }] of runtime.registry.entries) {
    if (options.readOnly !== true && !answers.has(name)) answers.set(name, DONE);
  }

  const tools = [...runtime.registry.entries].map(([name, tool]): RegisteredTool => {
    const options = {
      ...tool.options,
      // The approver is who sees the repaired input. The tool's own function is not asked.
      needsApproval: true,
      approvalTimeoutMs: undefined,
      // When a background result came would differ from run to run, and no cassette would match.
      background: undefined,
      timeoutMs: runtime.timeoutOf(tool),
    };
    if (!answers.has(name)) return { ...tool, options };
    const { where, definition, input, createTarget } = tool;
    const answer = answers.get(name);
    const invoke = (): unknown => (types.isNativeError(answer) ? Promise.reject(answer) : answer);
    return {
      where,
      definition,
      input,
      createTarget,
      invoke,
      options: { ...options, returns: undefined },
    };
  });

  // Each option is named, so that a hook which the host gains later stays out.
  const { options: host } = runtime;
  return new ToolHost([customSource(() => tools)], {
    timeoutMs: host.timeoutMs,
    concurrency: host.concurrency,
    maxResultChars: host.maxResultChars,
    repair: host.repair,
    whitelist: host.whitelist,
    keepNull: host.keepNull,
    maskErrors: host.maskErrors,
    onError: host.onError,
    onWarning: host.onWarning,
    resultGroups: host.resultGroups,
    principal: host.principal,
    toolSearch: host.toolSearch,
    asyncTools: runtime.registry.hasAsyncTools,
    middleware: [
      answerAtOnce,
      ...(host.middleware ?? []).map(
        (layer): Middleware =>
          (call, next) =>
            answers.has(call.name) ? next() : layer(call, next),
      ),
    ],
  });
}

/** Parameters without the API's MCP connector, whose calls would run where nothing can stop them. */
export function withoutMcpServers({ mcp_servers: _, tools, ...params }: JsonObject): JsonObject {
  const isKept = (tool: unknown): boolean => !isRecord(tool) || tool.type !== 'mcp_toolset';
  return withoutUndefined({
    ...params,
    tools: Array.isArray(tools) ? tools.filter(isKept) : tools,
  });
}
