import { messageOf, RunError, userMessage } from '../../core';
import type { CallRecord, JsonObject, RunEvent, RunParams, RunResult } from '../../core';
import type { ClaudeClient } from '../../index';
import type { HostRuntime } from '../../internal';
import { score } from './score';
import type { MadeCall } from './score';
import { standIn, withoutMcpServers } from './stand-in';
import type { EvalAttempt, EvalCase, EvalFailure, EvalOptions } from './types';

/** An attempt and, if a request of it failed, the error. */
export interface Tried {
  attempt: EvalAttempt;
  error?: RunError;
}

/** Plays one case once, and scores it. */
export async function tryCase(
  runtime: HostRuntime,
  client: ClaudeClient,
  one: EvalCase,
  options: EvalOptions,
): Promise<Tried> {
  const { prompt, results = {}, context = options.context } = one;
  const { params: given, maxTurns, signal } = options;
  const params = withoutMcpServers({
    ...(typeof given === 'function' ? await given(context) : given),
  });
  const messages = typeof prompt === 'string' ? [userMessage(prompt)] : prompt;
  const repaired = new Map<string, JsonObject>();
  const gaps: EvalFailure[] = [];

  const ended = await standIn(runtime, results)
    .run(client, { ...params, messages } as RunParams, {
      context,
      maxTurns,
      signal,
      approve: ({ id, input }) => (repaired.set(id, input), true),
      onEvent: (event) => gaps.push(...gapIn(event)),
    })
    .catch((error: unknown) => {
      signal?.throwIfAborted();
      if (error instanceof RunError) return error;
      throw error;
    });

  const calls = ended.calls.map((call) => madeCall(call, repaired.get(call.id), runtime));
  const scored = score(one, calls);
  const attempt = (failures: EvalFailure[], text: string): EvalAttempt => ({
    passed: failures.length === 0,
    failures,
    calls: calls.map(({ name, input, outcome }) => ({ name, input, outcome })),
    text,
    usage: ended.usage,
  });
  if (!(ended instanceof RunError)) {
    return { attempt: attempt([...scored, ...gaps, ...unfinished(ended)], ended.text) };
  }
  // The model had no chance to make the calls that are missing.
  const wrong = scored.filter(({ rule }) => rule !== 'missing');
  const failure = { rule: 'error', message: messageOf(ended.cause) || ended.message } as const;
  return { attempt: attempt([...wrong, failure], ''), error: ended };
}

function madeCall(
  { name, input, outcome }: CallRecord,
  repaired: JsonObject | undefined,
  { registry }: HostRuntime,
): MadeCall {
  const tool = registry.entries.get(name);
  // What the run could answer though the host has no such tool is the run's own query of a large result.
  const isReadOnly = tool ? tool.options.readOnly === true : outcome !== 'unknown_tool';
  return { name, input: repaired ?? input, outcome, isValid: repaired !== undefined, isReadOnly };
}

// Otherwise a case that only forbids calls would pass because the model was stopped before it made them.
function unfinished({ status, reason }: RunResult): EvalFailure[] {
  if (status === 'done' || status === 'refused') return [];
  return [{ rule: 'unfinished', message: `the run ended with ${reason ?? status}` }];
}

// Or because recovery left out the very file or result that the case is about.
function gapIn(event: RunEvent): EvalFailure[] {
  if (event.type !== 'recovery') return [];
  if (event.leftOut.every(({ kind }) => kind === 'thinking' || kind === 'container')) return [];
  const message = [event.description, event.reason].filter(Boolean).join('\n');
  return [{ rule: 'unfinished', message }];
}
