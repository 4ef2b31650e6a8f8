import { count } from '../core';
import type { Finding } from '../core';
import type { HostRuntime, RegisteredTool } from '../internal';
import { undescribed, warningsAbout } from './warnings';

// Only the API can count exactly, and the command sends no request.
const CHARS_PER_TOKEN = 4;
const LARGE_LIST_TOKENS = 10_000;

/** One thing that `toolhost check` reports. */
export interface CheckFinding {
  level: Finding['level'] | 'error';
  message: string;
  /** The name of the tool that it is about. A skipped route has none, nor has the list as a whole. */
  tool?: string;
}

/** All that `toolhost check` finds in a host. Tools that share a DTO each have its findings. */
export async function findingsOf(runtime: HostRuntime): Promise<CheckFinding[]> {
  const tools = [...runtime.registry.entries.values()];
  // One method is several tools if its source is listed under several prefixes.
  const names = new Map<string, string[]>();
  for (const { where, definition } of tools)
    names.set(where, [...(names.get(where) ?? []), definition.name]);

  return [
    ...(await apiErrors(tools)),
    ...runtime.findings.flatMap(({ level, message, about }) =>
      (names.get(about) ?? [undefined]).map((tool) => ({ level, message, tool })),
    ),
    ...tools.flatMap((tool) =>
      undescribed(tool).map((text) => warning(text, tool.definition.name)),
    ),
    ...[...warningsAbout(tools, runtime.options), ...tooLarge(tools)].map((text) => warning(text)),
  ];
}

/** An estimate of the tokens in these tools' definitions. */
export function tokensIn(tools: readonly RegisteredTool[]): number {
  const chars = tools.reduce((sum, { definition }) => sum + JSON.stringify(definition).length, 0);
  return Math.ceil(chars / CHARS_PER_TOKEN);
}

/** The tools that Claude reads in every request. */
export function undeferred(tools: readonly RegisteredTool[]): RegisteredTool[] {
  return tools.filter(({ definition }) => !definition.defer_loading);
}

function warning(message: string, tool?: string): CheckFinding {
  return { level: 'warning', message, tool };
}

function tooLarge(tools: RegisteredTool[]): string[] {
  const tokens = tokensIn(undeferred(tools));
  if (tokens <= LARGE_LIST_TOKENS) return [];
  return [
    `Claude reads about ${count(tokens, 'token')} of tools in every request. Set toolSearch: 'bm25' on the host, so that it loads only those that it needs, and keep deferLoading: false for a few.`,
  ];
}

/** Why the API would reject each tool. The host has already checked the rules that span tools. */
async function apiErrors(tools: RegisteredTool[]): Promise<CheckFinding[]> {
  // Loaded here, so that the other commands start without the SDK and ajv.
  const { checkRequest } = await import('toolhost/testing');
  const request = { model: 'any', max_tokens: 1, messages: [{ role: 'user', content: 'Hi' }] };
  const path = 'tools.0.';
  return tools.flatMap(({ where, definition }) =>
    checkRequest({ ...request, tools: [definition] })
      .filter((problem) => problem.startsWith(path))
      .map((problem) => ({
        level: 'error',
        message: `${where}: the API would reject it. ${problem.slice(path.length)}.`,
        tool: definition.name,
      })),
  );
}
