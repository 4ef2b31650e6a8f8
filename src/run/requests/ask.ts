import type { ActiveRun } from '../active-run';
import { fitMedia } from '../history/media';
import { callsIn } from '../history/replies';
import type { Reply, Request } from '../ports';
import { applyReply } from '../state/apply-reply';
import { withCacheMarks } from './cache-marks';
import { compact } from './compaction';
import { withOutputFormat } from './output';
import { overflowOf, remedyFor } from './overflow';
import { withSetup } from './refresh';
import { requestOf } from './request';

// Each try at least halves the newest results.
const MAX_RECOVERIES = 6;

/** Asks Claude for its next reply, and adds that to the state, or makes room for the next try. */
export async function ask(run: ActiveRun): Promise<void> {
  const { ports } = run;
  run.throwIfAborted();
  if (ports.refresh) run.state = withSetup(run.state, await ports.refresh());
  // A history that the app brought or stored may hold results that no request can carry.
  const messages = fitMedia(run.state.messages);
  if (messages !== run.state.messages) run.state = { ...run.state, messages };

  await run.save();
  const request = withOutputFormat(requestOf(run.state), ports.output);
  let reply: Reply;
  try {
    reply = await run.send(withCacheMarks(request, ports.cache), 'reply');
  } catch (error) {
    if (await makeRoom(run, request, error)) return;
    throw error;
  }
  const ids = callsIn(reply.message.content).map(({ id }) => id);
  const archivedIds = run.state.archivedCalls ? await ports.archivedUses?.(ids) : undefined;
  run.state = applyReply(run.state, reply, archivedIds);
  run.turns += 1;
  run.recoveries = 0;
  run.reply = reply.message;
  ports.emit?.({ type: 'message', message: reply.message });
}

/** Shortens the history if a request failed for its size. Gives false if there is no use in asking again. */
async function makeRoom(run: ActiveRun, request: Request, error: unknown): Promise<boolean> {
  const overflow = run.ports.compact && run.recoveries++ < MAX_RECOVERIES && overflowOf(error);
  if (!overflow) return false;
  const { messages: history, summarised } = run.state;
  const { messages, mustCut, isHopeless } = remedyFor(request, history, overflow);
  if (isHopeless) return false;
  const maySummarise = !summarised?.isFresh || history.length > summarised.carried;
  if (messages === history || (maySummarise && !mustCut)) return maySummarise && compact(run);
  run.state = { ...run.state, messages };
  return true;
}
