import type Anthropic from '@anthropic-ai/sdk';
import { transition } from '../../core';
import type { Call, LoopState, ToolResult } from '../../core';
import { mapCalls } from '../background/open-calls';
import { closeCalls, deliver, withAnswers } from './messages';
import { dropOpenServerCalls } from './server-calls';

/**
 * The history of a conversation that will never go on, from which another can start. Each call that
 * was still open ends with the result that `resultOf` gives it.
 */
export function abandonedMessages(
  state: LoopState,
  resultOf: (call: Call) => ToolResult,
): Anthropic.MessageParam[] {
  const answered = mapCalls(state, (call) =>
    transition(call, { type: 'answer', result: resultOf(call) }),
  );
  // Late results are delivered only once Claude's turn has ended, and notices only while it goes on.
  const withResults = dropOpenServerCalls(deliver({ ...closeCalls(answered), ended: 'stopped' }));
  return [...withAnswers(deliver({ ...withResults, ended: undefined })).messages];
}
