import { blocksOf, count, describeRequestError, isThinking } from '../../core';
import type { LeftOut, LoopState, OmittedBlock, RecoveryEvent } from '../../core';
import { isFile, isResult } from '../history/media';
import type { Ports } from '../ports';
import { containerOf } from './container';

const BECAUSE: Record<RecoveryEvent['cause'], string> = {
  rejected: 'The API could not take the conversation as it was',
  refusal: 'Claude refused to answer',
  size: 'The conversation grew too large',
};

const NAMES: Record<LeftOut['kind'], (amount: number) => string> = {
  file: (amount) => count(amount, 'file'),
  result: (amount) => `the whole of ${count(amount, 'tool result')}`,
  text: () => 'the text of an earlier message',
  messages: () => 'some earlier messages',
  history: () => 'the earlier messages, but for a summary',
  thinking: () => 'its earlier thinking',
  container: () => 'the files in its code container',
};

/** Emits the `recovery` event for what Claude sees of `before` and no longer of `after`, if anything. */
export function report(
  { emit }: Pick<Ports, 'emit'>,
  before: LoopState,
  after: LoopState,
  cause: RecoveryEvent['cause'],
  error?: unknown,
): void {
  const leftOut = emit ? differences(before, after) : [];
  if (leftOut.length === 0) return;
  const kinds = leftOut.map(({ kind }) => kind);
  const names = [...new Set(kinds)].map((kind) =>
    NAMES[kind](kinds.filter((one) => one === kind).length),
  );
  const description = `${BECAUSE[cause]}, so Claude no longer sees ${names.join(' or ')}.`;
  const reason = error === undefined ? {} : { reason: describeRequestError(error) };
  emit?.({ type: 'recovery', cause, leftOut, description, ...reason });
}

function differences(before: LoopState, after: LoopState): LeftOut[] {
  const hasLostContainer = containerOf(before) !== undefined && containerOf(after) === undefined;
  const container: LeftOut[] = hasLostContainer ? [{ kind: 'container' }] : [];
  const blocks = (after.omittedBlocks ?? []).map((omitted) => partAt(after, omitted));
  if (before.summarised?.count !== after.summarised?.count) {
    return [{ kind: 'history' }, ...blocks, ...container];
  }
  const turns = (after.omittedTurns ?? []).filter((turn) => !before.omittedTurns?.includes(turn));
  const hasLostThinking = after.messages
    .slice(before.thinkingFrom ?? 0, after.thinkingFrom ?? 0)
    .some((message) => blocksOf(message).some(isThinking));
  return [
    ...blocks.filter((_, at) => !before.omittedBlocks?.includes(after.omittedBlocks![at]!)),
    ...turns.map(({ from, to }): LeftOut => ({ kind: 'messages', from, to })),
    ...(hasLostThinking ? [{ kind: 'thinking' } as const] : []),
    ...container,
  ];
}

function partAt({ messages }: LoopState, { at, block, inner }: OmittedBlock): LeftOut {
  const part = blocksOf(messages[at]!)[block]!;
  const path = `messages.${at}.content.${block}`;
  if (inner !== undefined) return { kind: 'file', path: `${path}.content.${inner}` };
  return { kind: isFile(part) ? 'file' : isResult(part) ? 'result' : 'text', path };
}
