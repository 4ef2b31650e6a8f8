import type Anthropic from '@anthropic-ai/sdk';
import type { AnsweredCall, FinishedCall, JsonObject, Middleware, ToolContext } from '../../core';

/** A call in the form that Claude knows it, for this package's own middleware. */
export interface Observation {
  definition: Anthropic.Tool;
  /** The repaired input with its defaults, before any class or transform has touched it. */
  json: JsonObject;
  /** The final answer. It comes at a timeout or an abort too, when `next` may never settle. */
  answer: Promise<AnsweredCall>;
}

/** Hears of what middleware cannot see: whole runs, and calls that never reach their method. */
export interface Observer {
  aroundRun<T>(conversationId: string, run: () => Promise<T>): Promise<T>;
  onCall(
    call: FinishedCall,
    details: { answer: AnsweredCall; definition?: Anthropic.Tool; ctx?: ToolContext },
  ): void;
}

/** The key under which a middleware of this package carries an {@link Observer}. */
export const OBSERVER = Symbol.for('toolhost.observer');

/** The observers that a host's middleware carry. */
export function observersIn(middleware: readonly Middleware[] = []): Observer[] {
  return middleware.flatMap((layer) => (layer as { [OBSERVER]?: Observer })[OBSERVER] ?? []);
}

const observations = new WeakMap<ToolContext, Observation>();

/** Runs a call so that its middleware can use {@link observationOf}. */
export function observed(
  ctx: ToolContext,
  known: Omit<Observation, 'answer'>,
  run: () => Promise<AnsweredCall>,
): Promise<AnsweredCall> {
  let settle!: (answer: Promise<AnsweredCall>) => void;
  const answer = new Promise<AnsweredCall>((resolve) => (settle = resolve));
  observations.set(ctx, { ...known, answer });
  settle(run());
  return answer;
}

/** The observation of the call that a middleware was given `ctx` for. */
export function observationOf(ctx: ToolContext): Observation {
  const observation = observations.get(ctx);
  if (!observation) throw new TypeError('This middleware works only within a ToolHost.');
  return observation;
}
