import { activityInfo } from '@temporalio/activity';
import { ApplicationFailure } from '@temporalio/common';
import { clip, failedCall, messageOf } from '../../../core';
import type { CallOutcome, CallReport, ToolUse } from '../../../core';
import type { HostRuntime } from '../../../internal';
import { fromWire, oversize } from '../protocol';
import type { Activities } from '../protocol';
import { isCancelledByWorkflow, withHeartbeat } from './heartbeat';

const MAX_REASON_CHARS = 2000;

/** The activity that runs one call through the host's pipeline. */
export function callActivity(runtime: HostRuntime): Activities['toolhostCall'] {
  return async ({ request, context }) => {
    // The host then checks that the tool is idempotent in the code that this worker runs.
    const again = activityInfo().attempt > 1 ? { resumed: true, interrupted: true as const } : {};
    const isIdempotent = runtime.registry.entries.get(request.block.name)?.options.idempotent;
    const willRunAgain = (outcome: CallOutcome): boolean =>
      outcome === 'aborted' && isIdempotent === true && !isCancelledByWorkflow();
    let report: CallReport;
    try {
      report = await withHeartbeat((signal) =>
        runtime.call(fromWire({ ...request, ...again }), { context, signal, willRunAgain }),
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

function withinPayload(report: CallReport, block: ToolUse): CallReport {
  const excess = oversize(report);
  if (!excess) return report;
  return report.status === 'answered'
    ? failedCall(block, 'error', `The tool did run, but its result ${excess}.`)
    : failedCall(block, 'invalid', `The call did not run: its input ${excess}.`);
}
