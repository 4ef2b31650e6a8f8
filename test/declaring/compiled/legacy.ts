// Each @ts-expect-error is a mistake that the compiler must catch.
import Anthropic from '@anthropic-ai/sdk';
import { IsInt } from 'class-validator';
import {
  assistantMessage,
  Ctx,
  Param,
  Tool,
  ToolHost,
  userMessage,
  type ClaudeClient,
  type RunOptions,
  type RunParams,
  type RunResult,
  type ToolContext,
} from 'toolhost';
import { callTool } from 'toolhost/testing';
import { z } from 'zod';

interface Session {
  user: string;
}
enum Level {
  Low,
  High,
}
class RefundDto {
  @IsInt() cents!: number;
}
const Search = z.object({ query: z.string() });

export class Right {
  @Tool('A.')
  arguments(
    @Param('a', { type: String, enum: ['x', 'y'] }) a: 'x' | 'y',
    @Param('b', { type: ['integer'] }) b: readonly number[],
    @Param('c', { type: () => [RefundDto], nullable: true }) c: RefundDto[] | null,
    @Param('d', { type: Object }) d: Record<string, string>,
    @Param('e', { type: 'json' }) e: unknown,
    @Param('g', { enum: Level }) g: Level,
    @Param('h', { enum: ['x', 'y'] }) h: ('x' | 'y')[],
    @Param('i', { default: false }) i: boolean,
    @Param('j', { default: 'x' }) j: 'x' | 'y' | undefined,
    @Ctx() ctx: ToolContext<Session>,
    @Param('f', { type: Date, optional: true }) f?: Date,
  ) {}

  @Tool({
    description: 'A.',
    input: RefundDto,
    needsApproval: (dto, ctx: ToolContext<Session>) => dto.cents > ctx.context.user.length,
    isEnabled: (session: Session) => session.user !== '',
  })
  refund(dto: RefundDto, ctx: ToolContext<Session>) {}

  @Tool({ description: 'A.', input: Search, needsApproval: ({ query }) => query.length > 3 })
  search(input: z.infer<typeof Search>) {}

  @Tool({ description: 'A.', needsApproval: (input: { cents: number }) => input.cents > 1 })
  protected pay(@Param('cents', { type: 'integer' }) cents: number) {}
}

@Tool('A.')
export class RightClass {
  @Param({ type: Number }) a?: number;
  @Param() private b!: string;
  run(ctx: ToolContext<Session>) {
    return this.b;
  }
}

export class Wrong {
  // @ts-expect-error
  @Tool({ description: 'A.', input: RefundDto }) otherInput(dto: { name: string }) {}
  // @ts-expect-error
  @Tool({ description: 'A.', input: Search }) otherSchema(input: { query: number }) {}
  // @ts-expect-error
  @Tool({ description: 'A.', input: RefundDto, needsApproval: (dto) => dto.euros > 1 }) guard() {}
  // @ts-expect-error
  @Tool({ description: 'A.', needs_approval: true }) option() {}
  // @ts-expect-error
  @Tool('A.') static shared() {}
  // @ts-expect-error
  @Tool('A.') field = 1;
  // @ts-expect-error
  @Tool('A.') type(@Param('a', { type: Number }) a: string) {}
  // @ts-expect-error
  @Tool('A.') items(@Param('a', { type: [String] }) a: number[]) {}
  // @ts-expect-error
  @Tool('A.') notArray(@Param('a', { type: String }) a: string[]) {}
  // @ts-expect-error
  @Tool('A.') values(@Param('a', { enum: ['x', 'y'] }) a: number) {}
  // @ts-expect-error
  @Tool('A.') fallback(@Param('a', { default: 'ten' }) a: number) {}
  // @ts-expect-error
  @Tool('A.') paramOption(@Param('a', { optinal: true }) a: string) {}
  // @ts-expect-error
  @Tool('A.') unnamed(@Param() a: string) {}
  // @ts-expect-error
  @Tool('A.') context(@Ctx() ctx: string) {}
  // @ts-expect-error
  @Param({ type: Boolean }) flag!: string;
  // @ts-expect-error
  @Param('named') named!: string;
}

class UpdateUserDto {
  tags?: string[];
  ownerId!: string;
  refunds?: RefundDto[];
}

export class Fields {
  @Tool({
    description: 'A.',
    input: UpdateUserDto,
    needsApproval: (dto) => dto.tags?.length === 1,
    fields: {
      tags: { type: [String], description: 'Labels' },
      ownerId: { value: (ctx: ToolContext<Session>) => ctx.context.user },
      refunds: { fields: { cents: false } },
    },
  })
  right(dto: UpdateUserDto) {}
  @Tool<UpdateUserDto, Session>({
    description: 'A.',
    input: UpdateUserDto,
    fields: { ownerId: { value: (ctx) => ctx.context.user } },
  })
  typedContext(dto: UpdateUserDto) {}
  @Tool({ description: 'A.', fields: { a: false }, needsApproval: (input) => input.b === 1 })
  args(@Param('a', { default: 1 }) a: number, @Param('b') b: number) {}
  // @ts-expect-error
  @Tool({ description: 'A.', input: UpdateUserDto, fields: { role: false } }) key() {}
  // @ts-expect-error
  @Tool({ description: 'A.', input: Search, fields: { role: false } }) schemaKey() {}
  // @ts-expect-error
  @Tool({ description: 'A.', input: UpdateUserDto, fields: { ownerId: { value: () => 1 } } }) v() {}
  // @ts-expect-error
  @Tool({ description: 'A.', input: UpdateUserDto, fields: { refunds: { fields: { x: false } } } })
  nestedKey() {}
}

// @ts-expect-error
@Tool('A.')
export class NoRun {}

export async function calls(
  client: Anthropic,
  reply: Anthropic.Message,
  beta: Anthropic.Beta.BetaMessage,
) {
  const params = {
    model: 'm',
    max_tokens: 1,
    messages: [userMessage('Hi'), assistantMessage(reply)],
  };
  const open = new ToolHost([Right]);
  await client.messages.create({ ...params, tools: open.tools() });
  await client.beta.messages.create({
    ...params,
    messages: [userMessage('Hi'), assistantMessage(beta), (await open.respond(beta))!],
  });
  await open.run(client.beta, { ...params, betas: ['x'], stream: true });
  for (const block of [...reply.content, ...beta.content])
    if (block.type === 'tool_use') await open.dispatch(block);
  await open.respond({
    role: 'assistant',
    content: [{ type: 'tool_use', id: 'a', name: 'b', input: {} }],
  });

  const closed = new ToolHost<Session>([Right], { principal: (session) => session.user });
  const { state } = await closed.run(client, params, { context: { user: 'u' } });
  await new ToolHost<Session | undefined>([Right]).run(client, params);
  // @ts-expect-error
  closed.tools();
  // @ts-expect-error
  await closed.run(client, params);
  // @ts-expect-error
  await closed.resume(client, state, { message: 'Hi' });
  // @ts-expect-error
  await callTool(closed, 'refund', {});
  // @ts-expect-error
  await callTool(closed, 'refund', {}, { context: 5 });
}

// A subclass and a test double, as the changelog writes them.
export class LoggingHost extends ToolHost {
  override run<O>(client: ClaudeClient, params: RunParams, options?: RunOptions<unknown, O>) {
    return super.run(client, params, options);
  }
}
declare const result: RunResult<never>;
export const double: Pick<ToolHost, 'run' | 'resume'> = {
  run: async () => result,
  resume: async () => result,
};

export async function typedOutput(client: Anthropic, params: Anthropic.MessageCreateParams) {
  const output = z.object({ stars: z.number() });
  const host = new ToolHost([]);
  const first = await host.run(client, params, { output });
  const next = await host.resume(client, first.state, { output });
  return [first.output?.stars, next.output?.stars] satisfies (number | undefined)[];
}
