/** The source files of the app in which the command is tested. */
export const MODULES = {
  'src/shop.cts': `
    import { once } from 'node:events';
    import { Content, Ctx, Param, Tool, ToolError, ToolHost, type ToolContext } from 'toolhost';

    console.log('Connecting…');
    // As a database pool would, this keeps the process alive.
    setInterval(() => {}, 1000);

    type User = { role: string } | undefined;
    class Shop {
      @Tool({ description: 'Adds two numbers.', readOnly: true })
      add(@Param('a', 'The first') a: number, @Param('b', { default: 1 }) b: number) {
        console.log('adding');
        return a + b;
      }

      @Tool('Repeats \\u001b[31mits text.')
      echo(
        @Param('text', 'What to say') text: string,
        @Param('times', { description: 'How often', type: 'integer', optional: true }) times = 1,
        @Param('tags', { description: 'Unused', type: [String], enum: ['x', 'y'], optional: true }) _?: string[],
      ) {
        return text.repeat(times);
      }

      @Tool('Says its text in every other way.')
      shout(@Param('text', 'What to say') text: string, @Ctx() ctx: ToolContext) {
        console.log(text);
        console.error(text);
        process.stdout.write(Buffer.from(text));
        ctx.progress(text);
        throw new ToolError(text);
      }

      @Tool({ description: 'Refunds.', needsApproval: true })
      refund() { return 'refunded'; }

      @Tool({ description: 'For admins.', isEnabled: (user: User) => user?.role === 'admin' })
      audit(@Ctx() ctx: ToolContext<User>) { return ctx.context; }

      @Tool('Gives a document.')
      manual() { return [Content.text('Here:'), Content.pdf(Buffer.from('%PDF-1.4'))]; }

      @Tool('Waits until it is aborted.')
      wait(@Ctx() ctx: ToolContext) {
        ctx.progress('waiting');
        return once(ctx.signal, 'abort');
      }
    }
    export default new ToolHost([new Shop()]);`,

  'src/esm.mts': `
    import { Tool, ToolHost } from 'toolhost';
    class Ping { @Tool('Answers.') ping() { return 'pong'; } }
    await Promise.resolve();
    export default async () => new ToolHost([new Ping()]);`,

  'src/broken.cts': `
    import { Param, Tool, ToolHost } from 'toolhost';
    class Broken {
      @Tool('Takes a list.') sum(@Param('values') values: number[]) { return values; }
      @Tool({ name: 'no spaces', description: 'Has a bad name.' }) other() {}
    }
    export default new ToolHost([new Broken()]);`,

  'src/nested.cts': `
    import { Param, Tool, ToolHost } from 'toolhost';
    class Line { @Param() sku!: string; }
    class Orders {
      @Tool('Orders.') order(@Param('lines', { type: [Line], description: 'What' }) _: Line[]) {}
    }
    export default new ToolHost([new Orders()]);`,

  // Each source adds one strict tool, with one required union and two optional parameters.
  'src/strict.cts': `
    import { Param, prefixed, Tool, ToolHost } from 'toolhost';
    @Tool({ description: 'Is strict.', strict: true })
    class Strict {
      @Param({ description: 'A', type: String, nullable: true }) a!: string | null;
      @Param({ description: 'B', optional: true }) b?: string;
      @Param({ description: 'C', optional: true }) c?: string;
      run() {}
    }
    const length = Number(process.env.TOOLS);
    export default new ToolHost(Array.from({ length }, (_, n) => prefixed('t' + n, Strict)));`,

  'src/loose.cts': `
    import { IsArray } from 'class-validator';
    import { Tool, ToolHost } from 'toolhost';
    class TagsDto { @IsArray() tags!: string[]; }
    class Tags {
      @Tool({ description: 'Sets tags.', input: TagsDto, fields: { tags: { description: 'Labels' } } })
      loose(input: TagsDto) { return input; }
      @Tool({ description: 'Sets tags.', input: TagsDto, fields: { tags: { description: 'Labels', type: [String] } } })
      tight(input: TagsDto) { return input; }
    }
    export default new ToolHost([new Tags()]);`,

  // The two declarations of the MCP package must each accept our server.
  'src/own-server.mts': `
    import { createMcpHandler } from '@modelcontextprotocol/server';
    import { serveStdio } from '@modelcontextprotocol/server/stdio';
    import { Ctx, Tool, ToolHost, type ToolContext } from 'toolhost';
    import { createMcpServer } from 'toolhost/mcp';
    class Me {
      @Tool({ description: 'Says how it was reached.', needsApproval: true })
      method(@Ctx() ctx: ToolContext<string>) { return ctx.context; }
    }
    const host = new ToolHost<string>([new Me()]);
    const factory = () => createMcpServer(host, { context: (request) => request.mcpReq.method });
    // @ts-expect-error This host needs a context.
    const incomplete = () => createMcpServer(host);
    // @ts-expect-error The host alone decides the context's type.
    const mistyped = () => createMcpServer(host, { context: (): string | number => 1 });
    serveStdio(factory);
    export const handler = createMcpHandler(factory);`,

  'plain.js': `module.exports = require('./dist/shop.cjs').default;`,
  'needs-context.js': `
    const { Ctx, Tool, ToolHost } = require('toolhost');
    class Me { name(ctx) { return ctx.context.name; } }
    Ctx()(Me.prototype, 'name', 0);
    Tool('Names the user.')(Me.prototype, 'name');
    module.exports = new ToolHost([Me]);`,
  'rejected.js': `
    const { Tool, ToolHost } = require('toolhost');
    const tool = (name, input_schema) => ({ name, input_schema, run() {}, defer_loading: true });
    class g { run() {} }
    Tool({ description: 'Is good.', deferLoading: true })(g);
    process.emitWarning('The app has a warning of its own.');
    module.exports = new ToolHost([
      g,
      tool('bad', { type: 'object', anyOf: [{ required: ['a'] }] }),
    ]);`,
  'remote.mjs': `
    import { ToolHost } from 'toolhost';
    import { mcpSource } from 'toolhost/mcp/client';
    const listTools = async () => ({ tools: [{ name: 'crm.find', inputSchema: {} }] });
    export default new ToolHost([await mcpSource({ listTools, callTool() {} })]);`,
  'named.mjs': `export const host = 1;`,
  'class.mjs': `export default class Tools {}`,
  'forgetful.mjs': `export default () => {};`,
  'throws.js': `throw new Error('DATABASE_URL is not set');`,
  'stuck.mjs': `export default () => new Promise(() => {});`,
};
