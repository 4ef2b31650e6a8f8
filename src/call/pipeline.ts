import { failedCall, isThenable } from '../core';
import type { AnsweredCall, Awaitable, Caller, CallReport, CallRequest, ToolUse } from '../core';
import { Reading } from '../input';
import { CallSteps } from './steps';
import { GuardedCall } from './approval/guarded-call';
import { unknownToolMessage } from '../tools';
import type { HostRuntime } from './runtime';

/**
 * The one path of every call: find, limits, repair, check, approval, middleware, method, serialise.
 * It rejects only if the ledger, `onCleared` or a malformed decision stops the call before it runs.
 */
export async function runCall(
  runtime: HostRuntime,
  request: CallRequest,
  caller: Caller,
): Promise<CallReport> {
  const { block } = request;
  const entry = block.toolset_name ? undefined : runtime.registry.find(block.name, caller.context);
  const steps = entry && new CallSteps(runtime, entry, request, caller);
  const missing = (): AnsweredCall => unknownTool(runtime, block, caller.context);
  try {
    if (request.resumed || request.probe || entry?.options.needsApproval) {
      return await new GuardedCall(runtime, request, caller, steps, missing).report();
    }
    if (!steps) return missing();
    // Awaited only where the app's code is async: most calls finish without yielding.
    let checked: Awaitable<Reading | AnsweredCall> = steps.check(block.input, runtime.repair);
    if (isThenable(checked)) checked = await checked;
    const answer = checked instanceof Reading ? steps.run(checked) : checked;
    return isThenable(answer) ? await answer : answer;
  } finally {
    steps?.scope.close();
  }
}

function unknownTool({ registry }: HostRuntime, block: ToolUse, context: unknown): AnsweredCall {
  const names = registry.enabled(context).map(({ definition }) => definition.name);
  const name = block.toolset_name ? `${block.toolset_name}.${block.name}` : String(block.name);
  return failedCall(block, 'unknown_tool', unknownToolMessage(name, names));
}
