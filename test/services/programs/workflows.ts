// An app's own workflows file.
import { executeChild } from '@temporalio/workflow';
import { startChildConversation, toolhostConversation } from 'toolhost/temporal/workflow';

export { toolhostConversation };

type Input = Parameters<typeof toolhostConversation>[0];

class Member {
  status = 'suspended';

  get isSuspended() {
    return this.status === 'suspended';
  }
}

/** Starts the child with Temporal's own function, and so with its defaults. */
export async function parent(input: Input, workflowId?: string) {
  return (await executeChild(toolhostConversation, { args: [input], workflowId })).text;
}

export async function carefulParent(input: Input, workflowId?: string) {
  const child = await startChildConversation(input, { workflowId });
  return (await child.result()).text;
}

export async function inline(input: Input) {
  return (await toolhostConversation(input)).text;
}

export function withInstance(how: 'carefulParent' | 'inline', input: Input) {
  return { carefulParent, inline }[how]({ ...input, context: { member: new Member() } });
}
