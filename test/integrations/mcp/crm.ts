import { once } from 'node:events';
import { McpServer } from '@modelcontextprotocol/server';
import { z } from 'zod';

const text = (value: string) => ({ content: [{ type: 'text' as const, text: value }] });

/** Someone else's server, with no toolhost in it. The servers from one factory share their data. */
export function crmFactory() {
  const deleted: number[] = [];
  let aborted: Promise<unknown> | undefined;

  return () => {
    const server = new McpServer({ name: 'crm', version: '1.0.0' });
    const annotations = { readOnlyHint: true };
    server.registerTool(
      'contacts.delete',
      { description: 'Deletes.', inputSchema: z.object({ id: z.number().int().min(1) }) },
      ({ id }) => text(`deleted ${id}, ${deleted.push(id)} in all`),
    );
    server.registerTool(
      'deleted',
      { annotations, outputSchema: z.object({ ids: z.array(z.number()) }) },
      () => ({ content: [], structuredContent: { ids: deleted } }),
    );
    server.registerTool('audit', { annotations }, () => text('audited'));
    server.registerTool('export', { annotations }, async ({ mcpReq }) => {
      aborted = once(mcpReq.signal, 'abort');
      const params = { progressToken: mcpReq._meta!.progressToken!, progress: 1, total: 4 };
      await mcpReq.notify({ method: 'notifications/progress', params });
      await aborted;
      return text('stopped');
    });
    server.registerTool('saw_abort', { annotations }, async () => text(`${!!(await aborted)}`));
    return server;
  };
}
