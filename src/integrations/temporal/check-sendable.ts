import type { JsonObject } from '../../core';
import { oversize } from './payload';

/** Throws for an input that must not, or cannot, go into a workflow's history. */
export function checkSendable(input: { params?: object }): void {
  const servers = (input.params as JsonObject | undefined)?.mcp_servers;
  if (Array.isArray(servers) && (servers as JsonObject[]).some((one) => one.authorization_token)) {
    throw new TypeError(
      "An authorization_token in mcp_servers would be stored in the workflow's history. Leave it out, and give toolhostActivities an mcpToken.",
    );
  }
  const excess = oversize(input);
  if (excess) throw new RangeError(`The input ${excess}. Send large documents by file id.`);
}
