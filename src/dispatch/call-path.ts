import { isThenable } from '../core/async';
import type { Awaitable } from '../core/async';
import { failedCall } from '../core/call';
import type { AnsweredCall, CallReport, CallRequest, ToolUse } from '../core/call';
import { Reading } from '../input/reading';
import { CallSteps } from './call-steps';
import { GuardedCall } from './guarded-call';
import { unknownToolMessage } from './nearest';
import type { Caller } from './options';
import type { Toolbox } from './toolbox';

/**
 * The one path of every call: find, limits, repair, check, approval, middleware, method, serialise.
 * It rejects only if the ledger, `onCleared` or a malformed decision stops the call before it runs.
 */
export async function runCall(
  toolbox: Toolbox,
  request: CallRequest,
  caller: Caller,
): Promise<CallReport> {
  const { block } = request;
  const entry = block.toolset_name ? undefined : toolbox.catalogue.find(block.name, caller.context);
  const steps = entry && new CallSteps(toolbox, entry, request, caller);
  const missing = (): AnsweredCall => unknownTool(toolbox, block, caller.context);
  try {
    if (request.resumed || request.probe || entry?.options.needsApproval) {
      return await new GuardedCall(toolbox, request, caller, steps, missing).report();
    }
    if (!steps) return missing();
    // Awaited only where the app's code is async: most calls finish without yielding.
    let checked: Awaitable<Reading | AnsweredCall> = steps.check(block.input, toolbox.repair);
    if (isThenable(checked)) checked = await checked;
    const answer = checked instanceof Reading ? steps.run(checked) : checked;
    return isThenable(answer) ? await answer : answer;
  } finally {
    steps?.scope.close();
  }
}

function unknownTool({ catalogue }: Toolbox, block: ToolUse, context: unknown): AnsweredCall {
  const names = catalogue.enabled(context).map(({ definition }) => definition.name);
  const name = block.toolset_name ? `${block.toolset_name}.${block.name}` : String(block.name);
  return failedCall(block, 'unknown_tool', unknownToolMessage(name, names));
}
