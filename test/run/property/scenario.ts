import { memoryLedger } from 'toolhost';
import { rejection } from '../../support/conversation';
import { onVirtualClock } from './clock';
import { Conversation } from './conversation';
import type { Connect } from './direct-api';
import { tally } from './facts';
import { MAIN, SECOND } from './hosts';
import { textIn } from './messages';
import { hostilityOf, scenarioOf } from './plan';
import type { Features } from './plan';

/**
 * Plays the scenario of one seed, and gives the promises that were broken in it. With `isHostile`, the
 * API also turns against the history.
 */
export async function playScenario(seed: number, connect: Connect, isHostile = false) {
  const { about, conversations: plans } = scenarioOf(seed);
  const ledger = memoryLedger();
  for (const machine of [MAIN, SECOND]) {
    machine.ledger = ledger;
    machine.processes.clear();
  }
  const conversations = plans.map(
    (plan, at) =>
      new Conversation(at + 1, plan, about, connect, isHostile ? hostilityOf(seed, at) : undefined),
  );
  const errors: string[] = [];
  await onVirtualClock(async () => {
    await Promise.all(conversations.map((conversation) => conversation.play()));
    if (conversations.length > 1) await crossOver(conversations, about);
  }).catch((error) => errors.push(error.cause?.stack ?? error.stack));
  return [...conversations.flatMap(({ facts }) => facts.violations), ...errors];
}

/** Neither user can resume the other's state, or get the other's result by sending the same call id. */
async function crossOver(conversations: Conversation[], about: Features) {
  tally('two users');
  const host = MAIN.host('first', about);
  for (const [at, conversation] of conversations.entries()) {
    const { facts } = conversation;
    const context = conversation.newProcess();
    const theirs = conversations[1 - at]!.state!;
    const refusal = await rejection(host.resume(context.client, theirs, { context }));
    facts.require(refusal.code === 'NOT_OWNER', "A user resumed another's conversation");

    const call = facts.add({ name: 'pay', id: 'a', isValid: true, does: 'return', ms: 0 }, false);
    call.wasApproved = true;
    const block = { id: 'a', name: 'pay', input: { n: call.n, amount: 1 } };
    const { content } = await host.dispatch(block, { context, approve: () => true });
    facts.require(
      textIn({ content }) === `result of ${call.n}.`,
      "A user got another's result",
      call,
    );
  }
}
