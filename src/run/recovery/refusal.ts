import type { LoopState } from '../../core';
import type { ActiveRun } from '../active-run';
import { withheld } from '../history/sent/effects';
import { unseenFrom } from '../history/media';
import { isAutomatic, isNotice } from '../history/notices';
import { withoutTurns } from '../history/sent/omissions';
import { newestMessageAt, turnStart } from '../history/turns';
import { report } from './report';
import { withLessAndLess } from './steps';

/** Leaves out the turn that Claude refused, once another has begun. With it, the refusals would go on. */
export function leaveOutRefusedTurn(run: ActiveRun): void {
  const before = run.state;
  const { refusedAt: to, ...state } = before;
  // With nothing new, the same request is being tried again, on another model say.
  if (to === undefined || state.messages.slice(to).every(isAutomatic)) return;
  const from = turnStart(state, to);
  const isReadOnly = (name: string): boolean => Boolean(run.ports.traits(name).readOnly);
  run.state = from < to ? withoutTurns(state, { from, to, why: 'refusal' }, isReadOnly) : state;
  report(run.ports, before, run.state, 'refusal');
}

/**
 * What to try if Claude refuses the very next message too. The cause is then that message, or the note
 * on the refused turn, or something older. After a single refusal, only a notice is in doubt, unless
 * Claude has also refused to summarise the history before the message.
 */
export function stepsAfterRefusal(
  state: LoopState,
  wasSummaryRefused: boolean,
  isReadOnly: (name: string) => boolean,
): LoopState[] {
  const seen = unseenFrom(state.messages);
  const refused = (state.omittedTurns ?? []).filter(
    ({ why, to }) => why === 'refusal' && to >= seen,
  );
  if (refused.length === 0 && !wasSummaryRefused) return withShorterNotices(state, isReadOnly);
  // A late result of the refused turn may have come since, with the same words.
  const to = Math.max(newestMessageAt(state), ...refused.map((turn) => turn.to));
  const first = Math.min(to, ...refused.map(({ from }) => from));
  return [first, turnStart(state, first), 0].flatMap((from) =>
    withLessAndLess(state, { from, to, why: 'refusal' }, isReadOnly),
  );
}

/** The state with less and less in the new notices on calls. After an edit, they quote the turn that it replaced. */
function withShorterNotices(state: LoopState, isReadOnly: (name: string) => boolean): LoopState[] {
  const to = newestMessageAt(state);
  const afterOthers = state.messages.findLastIndex((one, at) => at < to && !isNotice(one)) + 1;
  const notices = to < unseenFrom(state.messages) ? [] : state.messages.slice(afterOthers, to);
  if (notices.every(({ content }) => withheld(content as string, 'inputs') === content)) return [];
  return withLessAndLess(state, { from: afterOthers, to, why: 'refusal' }, isReadOnly).slice(1);
}
