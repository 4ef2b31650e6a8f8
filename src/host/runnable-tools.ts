import type Anthropic from '@anthropic-ai/sdk';
import { checkOptions, ERROR_PREFIX } from '../core';
import type { AnsweredCall, Call, ToolResult, ToolUse } from '../core';
import type { HostRuntime } from '../call';
import { Scheduler } from '../run';
import type { CallPorts } from '../run';
import { CALL_OPTIONS } from './check-arguments';
import type { CallOptions } from './options';
import { respondPorts } from './ports';

/** A tool as the SDK's `toolRunner` takes it. */
export type RunnableTool = Anthropic.Tool & {
  parse(input: unknown): unknown;
  run(
    input: unknown,
    context?: { toolUse?: { id: string }; signal?: AbortSignal | null },
  ): Promise<ToolResult['content']>;
};

/** The enabled tools in the SDK's form. Each call still takes the host's one path. */
export function runnableTools(runtime: HostRuntime, options: CallOptions): RunnableTool[] {
  checkOptions(options, CALL_OPTIONS, 'runnableTools');
  const { context, signal, approve } = options;
  const scope = crypto.randomUUID();
  const inFlight = new Set<Promise<void>>();
  let queue = Promise.resolve();

  // The runner hands over calls one by one, and never says where a reply ends. So each call has a
  // scheduler of its own, which takes its turn after the one before.
  const answerInTurn = (block: ToolUse, callSignal?: AbortSignal): Promise<AnsweredCall> =>
    new Promise((resolve) => {
      const ports: CallPorts = {
        // The scheduler gets no signal, so that an aborted call is still answered.
        ...respondPorts(runtime, { approve }),
        call(_request, { onCleared }) {
          const hooks = { context, approve, scope, signal: callSignal, onCleared };
          const answer = runtime.answer(block, hooks);
          resolve(answer);
          return answer;
        },
      };
      const call: Call = { stage: 'new', block, key: block.id };
      queue = queue.then(() => new Scheduler([call], ports, undefined, inFlight).schedule(0));
    });

  return runtime.registry.definitions(context).map((definition) => ({
    ...definition,
    // The runner does not await parse, so the checks are made in run.
    parse: (input) => input,
    async run(input, from) {
      const block: ToolUse = {
        ...(from?.toolUse as object),
        id: from?.toolUse?.id ?? crypto.randomUUID(),
        name: definition.name,
        input,
      };
      const signals = [signal, from?.signal].filter((one) => one !== undefined && one !== null);
      const eitherSignal = signals.length > 1 ? AbortSignal.any(signals) : signals[0];
      const { result } = await answerInTurn(block, eitherSignal);
      // The runner adds the error prefix itself. The SDK's ToolError is no use here, because the runner
      // does not recognise the class from its other build (CommonJS or ES module).
      if (result.is_error) throw new Error((result.content as string).slice(ERROR_PREFIX.length));
      return result.content;
    },
  }));
}
