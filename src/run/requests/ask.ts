import type { ActiveRun } from '../active-run';
import { fitMedia } from '../history/media';
import type { Reply } from '../ports';
import { applyReply } from '../state/apply-reply';
import { withCacheMarks } from './cache-marks';
import { compact } from './compaction';
import { withOutputFormat } from './output';
import { cutResults, overflowOf } from './overflow';
import { withSetup } from './refresh';
import { requestOf } from './request';

// Each try at least halves the newest results.
const MAX_RECOVERIES = 6;

/** Asks Claude for its next reply, and adds that to the state. */
export async function ask(run: ActiveRun): Promise<void> {
  const { ports } = run;
  run.throwIfAborted();
  if (ports.refresh) run.state = withSetup(run.state, await ports.refresh());
  // An older release may have stored results that no request can carry.
  const messages = fitMedia(run.state.messages);
  if (messages !== run.state.messages) run.state = { ...run.state, messages };

  const reply = await sendUntilItFits(run);
  run.state = applyReply(run.state, reply);
  run.turns += 1;
  run.reply = reply.message;
  ports.emit?.({ type: 'message', message: reply.message });
}

async function sendUntilItFits(run: ActiveRun): Promise<Reply> {
  const { ports } = run;
  for (let recoveries = 0; ; recoveries++) {
    await run.save();
    const request = withOutputFormat(requestOf(run.state), ports.output);
    try {
      return await run.send(withCacheMarks(request, ports.cache), 'reply');
    } catch (error) {
      const overflow = ports.compact && recoveries < MAX_RECOVERIES && overflowOf(error);
      if (!overflow) throw error;
      const { messages, mustCut } = cutResults(request, run.state.messages, overflow);
      const maySummarise = !run.state.summarised?.isFresh;
      const canCut = messages !== run.state.messages;
      if (canCut && (mustCut || !maySummarise)) run.state = { ...run.state, messages };
      else if (!maySummarise || !(await compact(run))) throw error;
    }
  }
}
