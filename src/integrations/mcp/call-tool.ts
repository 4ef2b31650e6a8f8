import { randomUUID } from 'node:crypto';
import { inputRequired, ProtocolError, ProtocolErrorCode } from '@modelcontextprotocol/server';
import type {
  CallToolResult,
  InputRequiredResult,
  ServerContext,
} from '@modelcontextprotocol/server';
import { abortedBeforeStart, inTime } from '../../core';
import type { Call } from '../../core';
import { principalOf, unknownToolMessage, unrecordedApproval } from '../../internal';
import type { HostRuntime } from '../../internal';
import type { ApprovalTickets } from './approval-tickets';
import { approvalQuestion, decisionIn } from './elicitation';
import { hasSchema, listTools } from './list-tools';
import { identifyCaller } from './identify-caller';
import { mcpResult } from './result';
import { withStructuredContent } from './structured-output';

/** One `tools/call`, and who sent it. */
interface McpCall {
  name: string;
  input: unknown;
  context: unknown;
  /** The client can put a question to its user. */
  canAsk: boolean;
  request: ServerContext;
}

/** Answers a `tools/call`, or has the client ask its user for approval and send the call again. */
export async function callTool(
  runtime: HostRuntime,
  tickets: ApprovalTickets,
  { name, input, context, canAsk, request }: McpCall,
): Promise<CallToolResult | InputRequiredResult> {
  const tool = runtime.registry.find(name, context);
  if (!tool || !hasSchema(tool)) {
    const names = listTools(runtime, context).map((listed) => listed.name);
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, unknownToolMessage(name, names));
  }

  const subject = async (): Promise<unknown> => ({
    name,
    input,
    principal: await identifyCaller(runtime.options, 'principal', () =>
      principalOf(runtime.options, context),
    ),
    client: request.http?.authInfo?.clientId,
  });
  const state = request.mcpReq.requestState<string>();
  const decision = decisionIn(request);
  // A decision counts only if it comes with its ticket. Otherwise the user is asked.
  const ticket =
    decision && state !== undefined ? await tickets.redeem(state, await subject()) : undefined;
  // The id is the ledger's key, so it cannot be the JSON-RPC id, which other clients also use.
  const id = ticket?.id ?? `mcp_${randomUUID()}`;
  const block = { id, name, input };
  const waitedMs = Date.now() - (ticket?.askedAt ?? 0);
  const { approvalTimeoutMs } = runtime.traits(name);
  const call: Call =
    ticket && decision
      ? {
          stage: 'decided',
          block,
          key: id,
          reviewedInput: ticket.shown,
          decision: inTime(decision, waitedMs, approvalTimeoutMs),
        }
      : { stage: 'new', block, key: id };

  const scope = { context, signal: request.mcpReq.signal, onProgress: progressSender(request) };
  const report = await runtime
    .call({ call, canWait: canAsk }, scope)
    .catch((error: unknown) => unrecordedApproval(runtime.options, block, error));
  if (report.status === 'pending') {
    return inputRequired({
      inputRequests: approvalQuestion(name, report.input),
      requestState: await tickets.issue(
        { id, shown: report.input, askedAt: Date.now() },
        await subject(),
      ),
    });
  }
  const { result } = report.status === 'answered' ? report : abortedBeforeStart(block);
  return withStructuredContent(mcpResult(result), tool.options.returns);
}

function progressSender({ mcpReq }: ServerContext): (message: string) => void {
  const progressToken = mcpReq._meta?.progressToken;
  let progress = 0;
  return (message) => {
    if (progressToken === undefined) return;
    const params = { progressToken, progress: ++progress, message };
    // A client that has gone must not fail the tool.
    mcpReq.notify({ method: 'notifications/progress', params }).catch(() => undefined);
  };
}
