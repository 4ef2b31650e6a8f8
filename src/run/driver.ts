import { tokensIn } from '../core';
import type { LoopState, RunResult } from '../core';
import { ActiveRun } from './active-run';
import type { Ending } from './active-run';
import { collectResults, nextResult, settleOpenCalls } from './background/results';
import { answerCalls, denyLateApprovals, runKeptCalls } from './calls/answer-calls';
import { deliver } from './history/messages';
import { dropOpenServerCalls } from './history/server-calls';
import type { Ports } from './ports';
import { ask } from './requests/ask';
import { compact, isCompactionDue } from './requests/compaction';
import { checkOutput } from './requests/output';

/**
 * The one loop. It goes on from `state` until it is someone else's turn, and rejects only with
 * `RunError`. `results` are the values of deferred calls, by id.
 */
export async function drive(
  state: LoopState,
  ports: Ports,
  results: Record<string, unknown> = {},
): Promise<RunResult> {
  const run = new ActiveRun(state, ports);
  ports.observe?.(() => run.state);
  try {
    let ending: Ending | undefined;
    try {
      denyLateApprovals(run);
      await settleOpenCalls(run, results);
      await runKeptCalls(run);
      ending = await converse(run);
    } finally {
      // Whatever ended the run, the results of its background methods must reach the state.
      if (!ports.work) await run.work.whenIdle();
      // A result that came after the ending was settled stays in `work`, whose owner starts a turn for it.
      if (!ports.work || !ending) collectResults(run);
    }
    await run.save();
    const result = run.result(ending);
    // Without a new reply, the result repeats an earlier answer, which listeners have had already.
    const { text, output } = run.reply ? result : { text: '', output: undefined };
    ports.emit?.({ type: 'turn_end', status: result.status, reason: result.reason, text, output });
    return result;
  } catch (cause) {
    throw run.error(cause);
  }
}

async function converse(run: ActiveRun): Promise<Ending> {
  let { maxTotalTokens = Infinity } = run.ports;
  let mayCompact = true;
  for (;;) {
    if (run.state.calls.length > 0) {
      const interruption = await answerCalls(run);
      if (interruption) return interruption;
      // Only the user reopens a turn that a tool has just ended.
      if (run.state.reason === 'tool_ended' && !run.state.queued) return endingOf(run);
    }
    collectResults(run);
    run.state = deliver(run.state);

    if (run.state.ended) {
      if (run.state.ended === 'done' && (await nextResult(run, Infinity))) continue;
      const output = await checkOutput(run);
      if (run.state.ended) return { ...endingOf(run), ...output };
    }
    if (run.turnsLeft <= 0) return { status: 'max_turns' };
    if (typeof maxTotalTokens === 'function') maxTotalTokens = await maxTotalTokens();
    if (tokensIn(run.state.usage) >= maxTotalTokens) {
      return { status: 'stopped', reason: 'token_limit' };
    }
    // After a summary has failed, the next run tries again. This one goes on with the whole history.
    if (mayCompact && isCompactionDue(run)) mayCompact = await compact(run);
    else await ask(run);
  }
}

function endingOf(run: ActiveRun): Ending {
  run.state = dropOpenServerCalls(run.state);
  const { ended = 'done', reason, lastReply } = run.state;
  if (reason) return { status: ended, reason };
  // The caller must learn that a decision is due, whenever a late result happened to come.
  if (ended === 'done' && run.hasKeptPending) return { status: 'needs_approval' };
  if (ended !== 'stopped') return { status: ended };
  return { status: ended, reason: lastReply?.stop_reason ?? 'unknown' };
}
