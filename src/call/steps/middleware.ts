import type { Middleware, ToolCall } from '../../core';
import type { CallLifetime } from '../lifetime';

/** Runs `method` inside `middleware`, where only an idempotent tool can be retried. */
export function throughMiddleware(
  middleware: readonly Middleware[],
  call: ToolCall,
  method: () => unknown,
  isIdempotent: boolean,
  lifetime: CallLifetime,
): unknown {
  function from(index: number): unknown {
    const layer = middleware[index];
    if (!layer) return method();
    let wasCalled = false;
    return layer(call, async () => {
      if (wasCalled && !isIdempotent) {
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
