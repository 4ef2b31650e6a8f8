import { activityInfo } from '@temporalio/activity';
import { ApplicationFailure } from '@temporalio/common';
import { failedCall } from '../../core/call';
import type { CallOutcome, CallReport, ToolUse } from '../../core/call';
import type { Ledger } from '../../core/ledger';
import { clip, messageOf } from '../../core/text';
import type { Toolbox } from '../../dispatch/toolbox';
import { isCancelledByWorkflow, withHeartbeat } from './heartbeat';
import { oversize } from './payload';
import type { Activities } from './protocol';

const MAX_REASON_CHARS = 2000;

/** The activity that takes one call down the host's own path. */
export function callActivity(toolbox: Toolbox): Activities['toolhostCall'] {
  return async ({ request, context }) => {
    // The host then checks that the tool is idempotent in the code that this worker runs.
    const again = activityInfo().attempt > 1 ? { resumed: true, interrupted: true } : {};
    const isIdempotent = toolbox.catalogue.entries.get(request.block.name)?.options.idempotent;
    const willRunAgain = (outcome: CallOutcome): boolean =>
      outcome === 'aborted' && isIdempotent === true && !isCancelledByWorkflow();
    let report: CallReport;
    try {
      report = await withHeartbeat((signal) =>
        withoutStoring(toolbox, willRunAgain).call({ ...request, ...again }, { context, signal }),
      );
    } catch (error) {
      return { status: 'not_run', reason: clip(messageOf(error), MAX_REASON_CHARS) };
    }

    if (!request.probe && !isCancelledByWorkflow()) {
      if (report.status === 'held') return { status: 'not_run', reason: 'The worker stopped.' };
      if (report.status === 'answered' && willRunAgain(report.outcome)) {
        throw ApplicationFailure.retryable('The worker stopped during the call.');
      }
    }
    return withinPayload(report, request.block);
  };
}

// A ledger's first result stays, so one that stored an abort would hand it to every later attempt.
function withoutStoring(toolbox: Toolbox, isSkipped: (outcome: CallOutcome) => boolean): Toolbox {
  const stored = toolbox.options.ledger;
  if (!stored) return toolbox;
  const ledger: Ledger = {
    claim: (...args) => stored.claim(...args),
    finish: async (key, result) => {
      if (!isSkipped(result.outcome)) await stored.finish(key, result);
    },
  };
  return Object.create(toolbox, { options: { value: { ...toolbox.options, ledger } } }) as Toolbox;
}

function withinPayload(report: CallReport, block: ToolUse): CallReport {
  const excess = oversize(report);
  if (!excess) return report;
  return report.status === 'answered'
    ? failedCall(block, 'error', `The tool did run, but its result ${excess}.`)
    : failedCall(block, 'invalid', `The call did not run: its input ${excess}.`);
}
