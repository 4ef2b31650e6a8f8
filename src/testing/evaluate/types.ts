import type Anthropic from '@anthropic-ai/sdk';
import type { CallOutcome } from '../../core';
import type { ConversationsOptions } from '../../index';

/** A call that a case expects. */
export interface ExpectedCall {
  name: string;
  /** The repaired input must hold these values, and may hold others. A list must match item by item. */
  input?: Record<string, unknown>;
}

/** One thing that a user might ask, and the calls that should follow. `C` is the host's context. */
export interface EvalCase<C = unknown> {
  /** For reports. Default: the start of the prompt. */
  name?: string;
  /** The user's message, or a history that ends with it. */
  prompt: string | readonly Anthropic.MessageParam[];
  /** Default: the `context` option. */
  context?: C;
  /** The calls that must be made, in any order. */
  expect?: readonly ExpectedCall[];
  /** The tools that must not be called. */
  never?: readonly string[];
  /** By tool, the value that answers its calls, so that its method does not run. An `Error` fails them. */
  results?: Record<string, unknown>;
}

/** The options of `evaluate`. */
export interface EvalOptions<C = unknown> {
  /** The request's parameters without `messages`, or a function of the context that gives them. */
  params: ConversationsOptions<C>['params'];
  /** For each case that has none of its own. */
  context?: C;
  /** How often each case is tried. Default: 1. */
  repeat?: number;
  /** How many cases run at once. Default: 4. */
  concurrency?: number;
  /** The most replies in one attempt. Default: 20. */
  maxTurns?: number;
  signal?: AbortSignal;
  /** Is called as each attempt ends. */
  onProgress?: (progress: {
    done: number;
    total: number;
    name: string;
    attempt: EvalAttempt;
  }) => void;
}

/** A call that the model made. */
export interface EvalCall {
  name: string;
  /** Repaired if it is valid, and otherwise as it was sent. */
  input: unknown;
  outcome: CallOutcome;
}

/** One reason why an attempt did not pass. */
export interface EvalFailure {
  rule: 'missing' | 'never' | 'unexpected' | 'unfinished' | 'error';
  message: string;
}

/** One try of a case. */
export interface EvalAttempt {
  passed: boolean;
  failures: EvalFailure[];
  calls: EvalCall[];
  /** The text of the last reply. */
  text: string;
  usage: Anthropic.Usage;
}

/** What `evaluate` gives. `passed` and `total` count attempts. */
export interface EvalReport {
  passed: number;
  total: number;
  usage: Anthropic.Usage;
  /** In the order in which they were given. */
  cases: {
    name: string;
    passed: number;
    total: number;
    usage: Anthropic.Usage;
    attempts: EvalAttempt[];
  }[];
}
