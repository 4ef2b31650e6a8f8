import {
  CLIENT_CAPABILITIES_META_KEY,
  inputRequired,
  inputResponse,
} from '@modelcontextprotocol/server';
import type {
  ClientCapabilities,
  InputRequests,
  Server,
  ServerContext,
} from '@modelcontextprotocol/server';
import type { Approval, JsonObject } from '../../core';
import { asEscapes } from '../../core';

const QUESTION = 'approval';
// These could hide or reorder part of what the user is asked to approve.
const INVISIBLE = /[^\P{Cc}\n]|[\p{Cf}\p{Zl}\p{Zp}]/gu;

/** Whether the client of this request can show its user a form. */
export function canAsk(server: Server, { mcpReq }: ServerContext): boolean {
  // Since revision 2026-07-28, capabilities come with each request. Before, they came in the handshake.
  const envelope: JsonObject = mcpReq.envelope ?? {};
  const sent = envelope[CLIENT_CAPABILITIES_META_KEY] as ClientCapabilities | undefined;
  const elicitation = (sent ?? server.getClientCapabilities())?.elicitation;
  // A client that names no mode supports forms.
  return (
    elicitation !== undefined && (elicitation.form !== undefined || elicitation.url === undefined)
  );
}

/** The form that shows a call's whole input, and asks whether to run it. */
export function approvalQuestion(name: string, input: JsonObject): InputRequests {
  const json = JSON.stringify(input, null, 2).replace(INVISIBLE, asEscapes);
  return {
    [QUESTION]: inputRequired.elicit({
      message: `Run ${name} with this input?\n${json}`,
      // A field to tick, since a client may accept a form with no fields without showing it.
      requestedSchema: {
        type: 'object',
        properties: { approve: { type: 'boolean', title: 'Approve this call' } },
        required: ['approve'],
      },
    }),
  };
}

/** The user's answer to {@link approvalQuestion}, if the request carries one. */
export function decisionIn({ mcpReq }: ServerContext): Approval | undefined {
  const response = inputResponse(mcpReq.inputResponses, QUESTION);
  if (response.kind !== 'elicit') return undefined;
  return { approved: response.action === 'accept' && response.content?.approve === true };
}
