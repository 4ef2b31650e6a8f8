// Claude learns which input an approver let run, even from a result that no worker wrote.
import type { Conversation } from 'toolhost/temporal';
import { reply, toolUse } from 'toolhost/testing';
import { until } from './support/children';
import { resultsIn } from './support/loopback-claude';
import { useTemporal } from './support/temporal';

const temporal = useTemporal();
const { claude, effects } = temporal;
const NOTE = '[An approver changed the input of this call to {"order":"B"}]';
const UNKNOWN = /^Error: [^\n]*outcome unknown[^\n]*/;

async function approveAs(tool: string, order: string, heartbeatTimeoutMs?: number) {
  claude.play([reply(toolUse(tool, { order: 'Big' }, 'toolu_1')), reply('Asked.')]);
  const conversation = await temporal.start({ heartbeatTimeoutMs });
  await conversation.wait();
  await conversation.resume({ decisions: { toolu_1: { approved: true, input: { order } } } });
  await until(() => effects.read().includes(`main ${tool} ${order}`));
  return conversation;
}

async function resultAfterTermination(conversation: Conversation) {
  await temporal.client.workflow.getHandle(conversation.workflowId).terminate();
  return resultsIn({ messages: await conversation.messages() })[0]!;
}

test('an edited background call has the note while it runs', async () => {
  await temporal.worker('main', { backOffice: true });
  const conversation = await approveAs('audit', 'B');
  await conversation.wait();

  expect(resultsIn(claude.requests[1])).toEqual([NOTE]);
  expect(await temporal.replay([await temporal.history(conversation)])).toEqual([]);
});

test('an edited call that loses its worker has the note after "outcome unknown"', async () => {
  const worker = await temporal.worker('main', { hang: ['refund'] });
  const conversation = await approveAs('refund', 'B', 5000);
  await worker.stop();
  await temporal.worker('second');
  await conversation.result();

  expect(resultsIn(claude.requests[1])[0]!.replace(UNKNOWN, '?')).toBe(`?\n\n${NOTE}`);
});

test.each([
  ['B', `?\n\n${NOTE}`],
  ['Big', '?'],
  [
    '{"password":"SECRET"}',
    `?\n\n${NOTE.replace('"B"', JSON.stringify('{"password":"[toolhost:withheld]"}'))}`,
  ],
])('a terminated call has the note only if its input was changed: %s', async (order, expected) => {
  await temporal.worker('main', { hang: ['refund'] });
  const result = await resultAfterTermination(await approveAs('refund', order));

  expect(result.replace(UNKNOWN, '?')).toBe(expected);
});
