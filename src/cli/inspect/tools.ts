import { randomUUID } from 'node:crypto';
import { clip, count } from '../../core';
import type { JsonObject } from '../../core';
import type { HostRuntime, RegisteredTool } from '../../internal';
import type { Arguments } from '../arguments';
import { findingsOf, tokensIn, undeferred } from '../findings';
import { checkedContext, parseTyped } from '../json-argument';
import { mayLackContext } from '../missing-context';
import { UsageError } from '../usage-error';
import type { CallView, Overview, ToolView } from './protocol';
import type { Operations } from './server';

const MAX_PROGRESS_LINES = 50;
const MAX_PROGRESS_CHARS = 1000;

/** The operations that show and call a host's tools. */
export function toolOperations(
  runtime: HostRuntime,
  { modulePath, context }: Arguments,
  hasConversations: boolean,
): Operations {
  const tools = [...runtime.registry.entries.values()];
  return {
    overview: async (): Promise<Overview> => ({
      module: modulePath,
      tools: tools.map((tool) => viewOf(tool, runtime)),
      findings: await findingsOf(runtime),
      tokens: { all: tokensIn(tools), undeferred: tokensIn(undeferred(tools)) },
      hasConversations,
      context: JSON.stringify(context) ?? '',
    }),
    disabled(body): string[] {
      const enabled = new Set(runtime.registry.enabled(contextIn(body)));
      return tools.filter((tool) => !enabled.has(tool)).map((tool) => tool.definition.name);
    },
    call: (body, signal) => call(runtime, body, signal),
  };
}

async function call(
  runtime: HostRuntime,
  body: JsonObject,
  signal: AbortSignal,
): Promise<CallView> {
  const name = String(body.name);
  const input = typedIn(body.input, 'The input', {});
  const context = contextIn(body);
  const tool = runtime.registry.entries.get(name);
  const isConfirmed = body.confirmed === true;
  if (tool && !tool.options.readOnly && !isConfirmed)
    throw new UsageError(`${name} is not read-only, so it runs only once you confirm the call.`);

  const progress: string[] = [];
  const begun = performance.now();
  const answer = await runtime.answer(
    { id: `cli_${randomUUID()}`, name, input },
    {
      context,
      signal,
      approve: isConfirmed ? () => true : undefined,
      onProgress(message) {
        if (progress.push(clip(message, MAX_PROGRESS_CHARS)) > MAX_PROGRESS_LINES) progress.shift();
      },
    },
  );
  const { outcome, repairs, result } = answer;
  let advice: string | undefined;
  if (outcome === 'unknown_tool' && tool) advice = 'Its isEnabled refused. Try another context.';
  if (mayLackContext(answer, context)) advice = 'If the tool reads ctx.context, give a context.';
  return {
    outcome,
    result: result as CallView['result'],
    repairs,
    progress,
    advice,
    durationMs: performance.now() - begun,
  };
}

function contextIn({ context }: JsonObject): unknown {
  return checkedContext(typedIn(context, 'The context', undefined), 'The context');
}

function typedIn(text: unknown, label: string, ifBlank: unknown): unknown {
  if (typeof text !== 'string') throw new UsageError(`${label} must be sent as JSON text.`);
  return text.trim() === '' ? ifBlank : parseTyped(text, label);
}

function viewOf(tool: RegisteredTool, runtime: HostRuntime): ToolView {
  const { where, definition, options } = tool;
  return {
    name: definition.name,
    where,
    route: tool.route?.signature,
    definition,
    tokens: tokensIn([tool]),
    readOnly: options.readOnly === true,
    needsApproval: Boolean(options.needsApproval),
    guards: guardsOf(tool, runtime),
  };
}

function guardsOf(tool: RegisteredTool, runtime: HostRuntime): ToolView['guards'] {
  const { options, definition } = tool;
  const { needsApproval } = options;
  const { middleware = [], ledger } = runtime.options;
  const { approvalTimeoutMs } = runtime.traits(definition.name);
  const resultChars = options.maxResultChars ?? runtime.maxResultChars;
  const traits = (['idempotent', 'sequential', 'background', 'endsRun', 'strict'] as const).filter(
    (name) => options[name],
  );
  const when = needsApproval === true ? 'For every call' : 'If needsApproval says so';
  const rows: [string, string | false | undefined][] = [
    ['Offered', options.isEnabled ? 'If isEnabled accepts the context' : 'In every context'],
    ['Approval', needsApproval ? when : 'Not needed'],
    ['Time to approve', needsApproval && duration(approvalTimeoutMs ?? Infinity)],
    ['Ledger', needsApproval && ledger && 'An approved call runs at most once'],
    ['Nest guards', tool.route && (tool.route.guards().join(', ') || 'None')],
    ['Middleware', middleware.length > 0 && count(middleware.length, 'layer')],
    ['Callers', definition.allowed_callers?.join(', ')],
    ['Timeout', duration(runtime.timeoutOf(tool))],
    ['Result size', resultChars === Infinity ? 'No limit' : count(resultChars, 'character')],
    ['Result fields', options.returns && `Only those of ${options.returns.name}`],
    ['Options', traits.join(', ')],
  ];
  return rows.filter((row): row is [string, string] => Boolean(row[1]));
}

function duration(ms: number): string {
  if (ms === Infinity) return 'No limit';
  const units = { hour: 3_600_000, minute: 60_000, second: 1000 };
  const [unit, size] = Object.entries(units).find(([, one]) => ms % one === 0) ?? [];
  return unit && size ? count(ms / size, unit) : `${ms} ms`;
}
