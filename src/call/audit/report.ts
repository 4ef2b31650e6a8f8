import { copyJson, idOf, warn } from '../../core';
import type { AnsweredCall, CallHooks, CallRequest, FinishedCall, ToolContext } from '../../core';
import type { HostOptions } from '../../core';
import type { CallSettings } from '../attempt';
import { principalIfAny } from '../principal';
import { withinGrace } from '../timers';

/** How a call ended. It has a `ctx` if it went through the pipeline. */
export interface Ending extends Pick<FinishedCall, 'decision' | 'durationMs'> {
  answer: AnsweredCall;
  ctx?: ToolContext;
}

/** Whether a host, or one of its middleware, has an `onCall`. */
export function isAudited({ onCall, middleware = [] }: HostOptions): boolean {
  return onCall !== undefined || middleware.some((layer) => layer.onCall);
}

/** Tells each `onCall` of a call that has ended. It never rejects. */
export async function reportCall(
  { options, registry }: CallSettings,
  { call, conversationId }: CallRequest,
  { context, signal }: CallHooks,
  { answer, decision, durationMs, ctx }: Ending,
): Promise<void> {
  const { name, input } = call.block;
  const definition = registry.entries.get(name)?.definition;
  const finished = (): FinishedCall => ({
    conversationId,
    principal: principalIfAny(options, context),
    id: idOf(call),
    name,
    input: copyIfPossible(input),
    outcome: answer.outcome,
    decision: decision && copyJson(decision),
    durationMs,
  });
  // An app may store all that the host's hook gets, so that one gets neither the result nor the context.
  const hooks = (options.middleware ?? []).map(
    (layer) => () =>
      layer.onCall?.({ ...finished(), result: copyJson(answer.result), definition, ctx }),
  );
  await Promise.all(
    [...hooks, () => options.onCall?.(finished())].map(async (hook) => {
      try {
        await withinGrace(hook(), signal);
      } catch (error) {
        // The call has had its effect, and its result must not be lost.
        warn(options, 'AUDIT_FAILED', `onCall failed for a call of ${name}.`, error);
      }
    }),
  );
}

// The hook must not be able to change the history. An input too deep to copy is never part of it.
function copyIfPossible(input: unknown): unknown {
  try {
    return copyJson(input);
  } catch {
    return input;
  }
}
