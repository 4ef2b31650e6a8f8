// An app's own workflows file.
import { executeChild } from '@temporalio/workflow';
import { toolhostConversation } from 'toolhost/temporal/workflow';

export { toolhostConversation };

export async function parent(input: Parameters<typeof toolhostConversation>[0]) {
  return (await executeChild(toolhostConversation, { args: [input] })).text;
}

export async function inline(input: Parameters<typeof toolhostConversation>[0]) {
  return (await toolhostConversation(input)).text;
}
