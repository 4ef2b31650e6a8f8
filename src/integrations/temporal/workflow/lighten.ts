// The state keeps the files that requests leave out. Each run copies it whole, so it must fit a history.
import type Anthropic from '@anthropic-ai/sdk';
import type { Block, Call, LoopState } from '../../../core';
import { fitResults, omittedFiles, reportLeftOut, unseenFrom } from '../../../run';
import { visibleFiles, withoutBlocks } from '../../../run';
import type { Ports } from '../../../run';
import { DROPPED_SOURCE, payloadBytes } from '../protocol';

/** More than the files of one request, and little enough to leave the next run room to work. */
export const MAX_COPIED_BYTES = 32_000_000;

/** The state without the bytes of as many files as keep it from fitting: those left out already, then the oldest. */
export function lightened(state: LoopState, listener: Pick<Ports, 'emit'>): LoopState {
  if (payloadBytes(state) <= MAX_COPIED_BYTES) return state;
  const before = { ...state, calls: withSendableResults(state.calls) };
  let excess = payloadBytes(before) - MAX_COPIED_BYTES;
  const isDropped = (file: Block): boolean => {
    if (excess <= 0) return false;
    excess -= payloadBytes(file);
    return true;
  };
  const omitted = omittedFiles(before).filter(isDropped);
  const seen = unseenFrom(before.messages);
  const oldest = visibleFiles(before).filter(({ at, file }) => at < seen && isDropped(file));
  const after = withoutBlocks(before, oldest, 'size');
  reportLeftOut(listener, before, after, 'size');

  const dropped = new Set<unknown>([...omitted, ...oldest.map(({ file }) => file)]);
  const text = JSON.stringify(after.messages, (_, value: Block) =>
    dropped.has(value) ? { type: value.type, source: { type: DROPPED_SOURCE } } : value,
  );
  return { ...after, messages: JSON.parse(text) as Anthropic.MessageParam[] };
}

// The loop would do the same once the reply's last call has ended.
function withSendableResults(calls: readonly Call[]): Call[] {
  const fitted = fitResults(
    calls.flatMap((call) => (call.stage === 'answered' ? call.result : [])),
  );
  return calls.map((call) =>
    call.stage === 'answered' ? { ...call, result: fitted.shift() ?? call.result } : call,
  );
}
