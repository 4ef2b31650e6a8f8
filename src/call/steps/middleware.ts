import { WITHHELD } from '../../core';
import type { ToolCall } from '../../core';
import { credentialPattern, isObservable, lastValueOf } from '../../output';
import type { Attempt, ValidInput } from '../attempt';

/** Runs the method inside the host's middleware, where only an idempotent tool can be retried. */
export function throughMiddleware(
  { settings, lifetime, block }: Attempt,
  { tool, parsed }: ValidInput,
  answer: ToolCall['answer'],
): unknown {
  const { ctx } = lifetime;
  const call: ToolCall = {
    id: ctx.toolUseId,
    name: block.name,
    input: parsed.value,
    get loggableInput() {
      return JSON.parse(JSON.stringify(parsed.json, withoutCredential)) as unknown;
    },
    definition: tool.definition,
    ctx,
    answer,
  };

  // An Observable's work starts with the subscription, so that must be inside the middleware too.
  async function method(): Promise<unknown> {
    const value: unknown = await tool.invoke(parsed.value, ctx, block);
    return isObservable(value) ? lastValueOf(value, lifetime.signal()) : value;
  }

  function from(index: number): unknown {
    const layer = settings.options.middleware?.[index];
    if (!layer) return method();
    let wasCalled = false;
    return layer(call, async () => {
      if (wasCalled && tool.options.idempotent !== true) {
        throw new Error(`Middleware called next twice, but ${call.name} is not idempotent.`);
      }
      wasCalled = true;
      if (lifetime.isOver)
        throw new Error(`Middleware called next after the call of ${call.name} had ended.`);
      return from(index + 1);
    });
  }
  return from(0);
}

function withoutCredential(name: string, value: unknown): unknown {
  return typeof value === 'string' && credentialPattern(name)?.test(value) ? WITHHELD : value;
}
