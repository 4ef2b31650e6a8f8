import type { JsonObject } from '../../../core';
import type { ToolAnnotations } from '../../../index';

/** One entry of a server's tool list. */
export interface McpTool {
  name: string;
  title?: string;
  description?: string;
  inputSchema: unknown;
  annotations?: ToolAnnotations;
  execution?: { taskSupport?: string };
  _meta?: JsonObject;
}

/** A server's answer to a tool call. */
export interface McpResult {
  content?: readonly object[];
  structuredContent?: unknown;
  isError?: boolean;
}

/** A server's report on a call that is under way. */
export interface McpProgress {
  progress: number;
  total?: number;
  message?: string;
}

/** The part of a connected `Client` from `@modelcontextprotocol/client` that `mcpSource` uses. */
export interface McpClient {
  listTools: (params?: {
    cursor: string;
  }) => PromiseLike<{ tools: readonly McpTool[]; nextCursor?: string }>;
  callTool: (
    params: { name: string; arguments: JsonObject },
    options: { signal: AbortSignal; timeout: number; onprogress: (progress: McpProgress) => void },
  ) => PromiseLike<McpResult>;
  getInstructions?: () => string | undefined;
  close?: () => PromiseLike<unknown>;
}

/** The same for a `Client` from `@modelcontextprotocol/sdk`, whose options come third. */
export interface McpSdkClient extends Omit<McpClient, 'callTool'> {
  callTool: (
    params: Parameters<McpClient['callTool']>[0],
    resultSchema: undefined,
    options: Parameters<McpClient['callTool']>[1],
  ) => PromiseLike<object>;
}

/** A client from either package. */
export type AnyClient = McpClient | McpSdkClient;
