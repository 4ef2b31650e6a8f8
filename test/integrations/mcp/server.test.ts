import { betaMemoryTool } from '@anthropic-ai/sdk/helpers/beta/memory';
import { Content, Ctx, Tool, ToolError, ToolHost, type ToolContext } from 'toolhost';
import { createMcpServer } from 'toolhost/mcp';
import { runExample, succeed } from '../../support/processes';
import { closeAll, connect, CURRENT, http, PREVIOUS, serveHttp, textOf } from './connections';
import { PDF } from './shop';

afterEach(async () => {
  jest.restoreAllMocks();
  await closeAll();
});

class Accounts {
  @Tool('Says who is calling.')
  async whoAmI(@Ctx() ctx: ToolContext<string>) {
    await new Promise(setImmediate);
    return ctx.context;
  }

  @Tool({ description: 'For admins.', isEnabled: (user: string) => user === 'admin' })
  audit() {
    return 'audited';
  }
}

function serveAccounts() {
  const host = new ToolHost<string>([new Accounts()]);
  return serveHttp(() =>
    createMcpServer(host, {
      async context(request) {
        const user = request.http!.req!.headers.get('x-user');
        if (!user) throw new ToolError('Sign in first.');
        if (user === 'broken') throw new Error('the session store is down');
        return user;
      },
    }),
  );
}

test.each([CURRENT, PREVIOUS])(
  'each request has its own context and tools (%s)',
  async (revision) => {
    const url = await serveAccounts();
    const admin = await connect(http(url, 'admin'), { revision });
    const guest = await connect(http(url, 'guest'), { revision });
    const names = async (client: typeof admin) =>
      (await client.listTools()).tools.map(({ name }) => name);

    expect(await Promise.all([admin, guest].map(names))).toEqual([
      ['who_am_i', 'audit'],
      ['who_am_i'],
    ]);
    expect(
      await Promise.all([admin, guest, admin].map((client) => textOf(client, 'who_am_i'))),
    ).toEqual(['admin', 'guest', 'admin']);
    expect(await textOf(admin, 'audit')).toBe('audited');
    await expect(textOf(guest, 'audit')).rejects.toThrow(
      /No tool is named "audit". Nearest: who_am_i\.$/,
    );
  },
);

test("one user's list is not offered to a shared cache", async () => {
  const client = await connect(http(await serveAccounts(), 'admin'));
  expect(await client.listTools()).toMatchObject({ cacheScope: 'private', ttlMs: 0 });
});

test('a failing context refuses the request, and only a ToolError is shown', async () => {
  const warn = jest.spyOn(process, 'emitWarning').mockImplementation();
  const url = await serveAccounts();
  await expect((await connect(http(url))).listTools()).rejects.toThrow('Sign in first.');
  const broken = await connect(http(url, 'broken'));
  await expect(textOf(broken, 'who_am_i')).rejects.toThrow(/The request could not be served\.$/);
  expect(warn).toHaveBeenCalledWith(expect.stringContaining('MCP request'), {
    type: 'ToolhostWarning',
    code: 'REQUEST_FAILED',
    detail: expect.stringContaining('the session store is down'),
  });
});

test('the search tool and the memory tool are neither listed nor called', async () => {
  const view = jest.fn(() => 'notes');
  const host = new ToolHost([new Accounts(), betaMemoryTool({ view } as never)], {
    toolSearch: 'bm25',
  });
  expect(host.tools().map(({ name }) => name)).toEqual([
    'who_am_i',
    'memory',
    'tool_search_tool_bm25',
  ]);

  const client = await connect(http(await serveHttp(() => createMcpServer(host))));
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(['who_am_i']);
  await expect(textOf(client, 'memory', { command: 'view', path: '/memories' })).rejects.toThrow(
    /No tool is named "memory". Nearest: who_am_i\.$/,
  );
  expect(view).not.toHaveBeenCalled();
});

test('documents, links and search results take their MCP forms', async () => {
  class Library {
    @Tool('Gives files.')
    files() {
      return [
        Content.pdf(PDF),
        Content.pdf('https://example.com/a.pdf', { title: 'Manual' }),
        Content.image('https://example.com/a.png'),
      ];
    }

    @Tool('Searches.')
    search() {
      return Content.searchResult({
        source: 'kb/1',
        title: 'Returns',
        content: ['30 days', 'Free'],
      });
    }
  }
  const host = new ToolHost([new Library()]);
  const client = await connect(http(await serveHttp(() => createMcpServer(host))));
  const uri = expect.stringMatching(/^toolhost:\/\/results\//);
  expect((await client.callTool({ name: 'files' })).content).toEqual([
    {
      type: 'resource',
      resource: { uri, mimeType: 'application/pdf', blob: PDF.toString('base64') },
    },
    { type: 'resource_link', uri: 'https://example.com/a.pdf', name: 'Manual' },
    { type: 'resource_link', uri: 'https://example.com/a.png', name: 'image' },
  ]);
  expect(await textOf(client, 'search')).toBe('Returns\nkb/1\n30 days\nFree');
});

test("the host's middleware runs, and the server gives its name and instructions", async () => {
  const host = new ToolHost([new Accounts()], {
    middleware: [async (_, next) => `[${await next()}]`],
  });
  const options = {
    name: 'shop',
    version: '2.0.0',
    instructions: 'Be brief.',
    context: () => 'me',
  };
  const client = await connect(http(await serveHttp(() => createMcpServer(host, options))));
  expect(await textOf(client, 'who_am_i')).toBe('[me]');
  expect(client.getServerVersion()).toEqual({ name: 'shop', version: '2.0.0' });
  expect(client.getInstructions()).toBe('Be brief.');
});

test('a wrong option is refused with its fix', () => {
  const host = new ToolHost([]);
  expect(() => createMcpServer(host, { context: { user: 1 } } as never)).toThrow(
    /context: \(request\)/,
  );
  expect(() => createMcpServer(host, { Context: () => 1 } as never)).toThrow(/Use context/);
});

test("an ES module can serve it with its own build of the server package's handler", async () => {
  const script = `
    import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
    import { createMcpHandler } from '@modelcontextprotocol/server';
    import { ToolHost } from 'toolhost';
    import { createMcpServer } from 'toolhost/mcp';
    const host = new ToolHost([{ name: 'ping', input_schema: { type: 'object' }, run: () => 'pong' }]);
    const handler = createMcpHandler(() => createMcpServer(host));
    const fetch = (url, init) => handler.fetch(new Request(url, init));
    for (const mode of ['auto', 'legacy']) {
      const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode } });
      await client.connect(new StreamableHTTPClientTransport(new URL('http://127.0.0.1/'), { fetch }));
      const { content } = await client.callTool({ name: (await client.listTools()).tools[0].name });
      console.log(client.getNegotiatedProtocolVersion(), content[0].text);
      await client.close();
    }`;
  const output = await succeed(process.execPath, ['--input-type=module', '-e', script]);
  expect(output).toBe(`${CURRENT} pong\n${PREVIOUS} pong\n`);
});

test('the example runs', async () => {
  const { code, stdout, stderr } = await runExample('mcp');
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(stdout).toMatch(/viewer +sees count_stock\n/);
  expect(stdout).toMatch(/data +{"units":12}/);
  expect(stdout).toMatch(/asks +Run write_off[^]*Updating the books\n +gives +Wrote off 12 units/);
});
