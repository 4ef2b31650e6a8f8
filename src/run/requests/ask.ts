import type { ActiveRun } from '../active-run';
import { fitMedia } from '../history/media';
import { callsIn } from '../history/replies';
import type { Reply } from '../ports';
import { Recovery } from '../recovery/recovery';
import { leaveOutRefusedTurn } from '../recovery/refusal';
import { applyReply } from '../state/apply-reply';
import { withCacheMarks } from './cache-marks';
import { withFailedSummary } from './compaction';
import { withOutputFormat } from './output';
import { withQueryTool } from './query-tool';
import { withSetup } from './refresh';
import { requestOf } from './request';

/** Asks Claude for its next reply, and adds that to the state, or summarises a history that does not fit. */
export async function ask(run: ActiveRun): Promise<void> {
  const { ports } = run;
  run.throwIfAborted();
  if (ports.refresh) run.state = withSetup(run.state, await ports.refresh());
  run.state = withQueryTool(run.state, ports);
  leaveOutRefusedTurn(run);
  // A history that the app brought or stored may hold results that no request can carry.
  const messages = fitMedia(run.state.messages);
  if (messages !== run.state.messages) run.state = { ...run.state, messages };
  await run.save();

  const recovery = new Recovery(run);
  let reply: Reply;
  for (;;) {
    const request = withOutputFormat(requestOf(recovery.trial), ports.output);
    try {
      reply = await run.send(withCacheMarks(request, ports.cache), 'reply');
      if (reply.message.stop_reason !== 'refusal' || !recovery.afterRefusal()) break;
    } catch (error) {
      if (!(await recovery.afterError(error, request))) return;
    }
    if (ports.refresh) recovery.trial = withSetup(recovery.trial, await ports.refresh());
    recovery.trial = withQueryTool(recovery.trial, ports);
  }
  const summaries = run.state.summarised?.count;
  recovery.accept();
  // A store takes a summary as the start of a new history, which the reply then adds to.
  if (run.state.summarised?.count !== summaries) await run.save();
  if (run.hasSummaryFailed) run.state = withFailedSummary(run.state);
  if (run.state.archivedCalls) await recallCallIds(run, reply);

  run.state = applyReply(run.state, reply);
  run.turns += 1;
  run.recoveries = 0;
  run.hasSummaryFailed = false;
  run.reply = reply.message;
  ports.emit?.({ type: 'message', message: reply.message });
}

/** Brings back the earlier uses of a reply's call ids that a store has taken out of the state. */
async function recallCallIds(run: ActiveRun, { message }: Reply): Promise<void> {
  const ids = callsIn(message.content)
    .map(({ id }) => id)
    .filter((id) => !run.state.callIds.includes(id));
  const uses = ids.length > 0 ? await run.ports.archivedUses?.(ids) : undefined;
  if (uses?.length) run.state = { ...run.state, callIds: [...run.state.callIds, ...uses] };
}
