import { isRecord } from '../../../core';
import type { JsonObject } from '../../../core';
import type { AnyClient, McpTool } from './types';

const MAX_PAGES = 1000;

/** The part of a client's transport that shows the messages as they are on the wire. */
interface Transport {
  send: (message: JsonObject, ...rest: unknown[]) => unknown;
  onmessage?: (message: JsonObject, ...rest: unknown[]) => void;
}

interface Page {
  tools: readonly unknown[];
  nextCursor?: unknown;
}

/** Every page of the list, by name. Pages may overlap if the list changes while it is read. */
export async function listAll(client: AnyClient): Promise<Map<string, McpTool>> {
  const tools = new Map<string, McpTool>();
  let cursor: string | undefined;
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const known = tools.size;
    const { tools: listed, nextCursor } = await readPage(client, cursor);
    for (const tool of listed.filter(isNamed)) tools.set(tool.name, tool);
    // An empty cursor is a cursor too. A server that ends its list with one then repeats a page.
    if (typeof nextCursor !== 'string' || (nextCursor === cursor && tools.size === known))
      return tools;
    cursor = nextCursor;
  }
  throw new Error(`the list did not end after ${MAX_PAGES} pages`);
}

/**
 * The official clients reject a whole list for one tool that breaks the protocol's schema, and on the
 * current revision nothing turns that off. The page that the server sent is used then.
 */
async function readPage(client: AnyClient, cursor: string | undefined): Promise<Page> {
  let sent: Page | undefined;
  const { transport } = client as { transport?: Transport };
  const stop = transport && watchPage(transport, cursor, (page) => (sent = page));
  try {
    return await client.listTools(cursor === undefined ? undefined : { cursor });
  } catch (error) {
    if (sent) return sent;
    throw error;
  } finally {
    stop?.();
  }
}

/** Reports the answer to a request for this page, and changes no message. */
function watchPage(
  transport: Transport,
  cursor: string | undefined,
  onPage: (page: Page) => void,
): () => void {
  const { send, onmessage } = transport;
  const ids = new Set<unknown>();
  const watching: Transport = {
    send(message, ...rest) {
      const params = message.params as { cursor?: string } | undefined;
      if (message.method === 'tools/list' && params?.cursor === cursor) ids.add(message.id);
      return send.call(transport, message, ...rest);
    },
    onmessage(message, ...rest) {
      const { id, result } = message;
      if (ids.has(id) && isRecord(result) && Array.isArray(result.tools))
        onPage({ tools: [...result.tools], nextCursor: result.nextCursor });
      onmessage?.call(transport, message, ...rest);
    },
  };
  Object.assign(transport, watching);
  return () => {
    // Something else may have wrapped them since, and must stay.
    if (transport.send === watching.send) transport.send = send;
    if (transport.onmessage === watching.onmessage) transport.onmessage = onmessage;
  };
}

function isNamed(tool: unknown): tool is McpTool {
  return isRecord(tool) && typeof tool.name === 'string';
}
