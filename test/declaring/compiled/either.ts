// Compiled with legacy and with standard decorators, by tsc and by esbuild.
import { Min } from 'class-validator';
import { Param, Tool, ToolHost, type ToolContext } from 'toolhost';
import { callTool } from 'toolhost/testing';

class Line {
  @Param({ type: 'integer', rules: [Min(1)] }) quantity!: number;
}

class OrderDto {
  @Param({ type: [Line] }) lines!: Line[];
}

class Orders {
  @Tool({ description: 'Counts.', input: OrderDto })
  count(dto: OrderDto, ctx: ToolContext) {
    return `${ctx.toolName} ${dto.lines[0] instanceof Line}`;
  }
}

class MoreOrders extends Orders {
  @Tool('Pings.') ping() {
    return 'pong';
  }
}

@Tool('Adds.')
class Add {
  @Param({ type: Number }) a!: number;
  @Param({ default: 2 }) b!: number;
  run() {
    return this.a + this.b;
  }
}

@Tool('Has no type.')
class Untyped {
  @Param() text!: string;
  run() {}
}

export class Wrong {
  // @ts-expect-error
  @Param({ type: Number }) text!: string;
  // @ts-expect-error
  @Tool({ description: 'A.', input: OrderDto }) other(dto: { name: string }) {}
}

function untypedProblem() {
  try {
    return new ToolHost([Untyped]).tools()[0]?.input_schema.properties;
  } catch (error) {
    return String(error);
  }
}

async function main() {
  const host = new ToolHost([MoreOrders, Add]);
  const results = await Promise.all([
    callTool(host, 'count', { lines: [{ quantity: 1 }] }),
    callTool(host, 'count', { lines: [{ quantity: 0 }] }),
    callTool(host, 'ping'),
    callTool(host, 'add', { a: 1 }),
  ]);
  const parentTools = new ToolHost([Orders]).tools().length;
  console.log(
    JSON.stringify({
      results: results.map(({ content }) => content),
      parentTools,
      untyped: untypedProblem(),
    }),
  );
}

void main();
