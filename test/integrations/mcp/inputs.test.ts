import { Param, Tool, ToolHost } from 'toolhost';
import { createMcpServer } from 'toolhost/mcp';
import { mcpSource } from 'toolhost/mcp/client';
import { callTool } from 'toolhost/testing';
import { closeAll, connect, http, serveHttp } from './connections';

afterEach(closeAll);

const ran = jest.fn();
class Users {
  @Tool('Updates a user.')
  update(@Param('id') id: number, @Param('photo', { optional: true }) photo?: string) {
    ran(id, photo);
  }
}

const served = async () =>
  connect(http(await serveHttp(() => createMcpServer(new ToolHost([Users])))));

describe.each([
  [{ id: JSON.parse('1234567890123456789') }, 'id: is a number too long to be read exactly'],
  [{ id: 1, photo: null }, 'photo: cannot be null'],
  [{ id: 1, photo: '[toolhost:withheld]' }, 'Leave the field out'],
])('%j', (input, problem) => {
  test('is refused when a client sends it', async () => {
    const result = await (await served()).callTool({ name: 'update', arguments: input });
    expect(result).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining(problem) }],
    });
    expect(ran).not.toHaveBeenCalled();
  });

  test('is not sent to a server', async () => {
    const client = await served();
    const host = new ToolHost([await mcpSource(client)]);
    const sent = jest.spyOn(client, 'callTool');
    expect((await callTool(host, 'update', input)).content).toContain(problem);
    expect(sent).not.toHaveBeenCalled();
  });
});
