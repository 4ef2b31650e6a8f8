import { RunError } from 'toolhost';
import type { Approval, RunResult } from 'toolhost';
import { ask } from '../../support/conversation';
import { tally } from './facts';
import type { CallFacts, Facts } from './facts';
import { blocksIn, openServerCalls, problemsOf, textIn, transcriptOf } from './messages';
import type { Process } from './process';

/** As a method begins: it runs once, on its own decision, with the input that was shown. */
export function checkMayRun(
  call: CallFacts,
  input: object,
  approval: Approval | undefined,
  { facts, step }: Process,
) {
  const { question, plan } = call;
  const mayRunAgain = call.isIdempotent && (facts.hasCrashed || facts.hasLedgerFailed);
  facts.require(call.runs === 0 || mayRunAgain, 'A call ran twice', call);
  if (call.runs > 0) tally('idempotent call ran again');
  facts.require(plan.isValid && !call.isVoid, 'A call ran that was not to be run', call);
  if (question || approval || (plan.name.startsWith('pay') && step.deploy !== 'unguarded')) {
    facts.require(approval?.approved, 'A call ran unapproved', call);
    const isOwn = call.wasApproved && (!approval?.by || approval.by === `for ${call.n}`);
    facts.require(isOwn, "A call ran on another call's decision", call);
    tally(question ? `approved call ran on deploy: ${step.deploy}` : 'approved inline');
  }
  if (question) {
    const entries = Object.entries(input);
    const isAsShown = entries.every(([key, value]) => question.input[key] === value);
    facts.require(isAsShown, 'A call ran with an input that nobody saw', call);
  }
}

/** As a request leaves with `refresh`: it has today's setup, unless the API is in the middle of a turn. */
export function checkRefreshed({ system, tools, messages }: any, { facts, step }: Process) {
  const pay = tools?.find(({ name }: any) => name === 'pay');
  const hasNewField = pay?.input_schema.properties.currency !== undefined;
  const isTodays =
    (system[0].text ?? system) === `Deploy: ${step.deploy}` &&
    (step.deploy === 'tools gone' || (pay && hasNewField === (step.deploy === 'new field')));
  facts.require(isTodays || openServerCalls(blocksIn(messages)).length > 0, 'A setup is stale');
}

/** As Claude reads a history: each result is its own call's, and true. Gives the calls left open. */
export function checkResultsIn(history: any[], facts: Facts) {
  const asked = new Map<string, any>();
  const open = new Set<CallFacts>();
  for (const block of history) {
    if (block.type === 'text') facts.read.add(block.text);
    if (block.type === 'tool_use') asked.set(block.id, block);
    if (block.type !== 'tool_result') continue;
    const call = facts.callWith(asked.get(block.tool_use_id).input);
    if (!call) continue;
    const text = textIn(block);
    const [, n] = /(?:result|job) of (\d+)/.exec(text) ?? [];
    facts.require(!n || Number(n) === call.n, `A call got another's result, "${text}"`, call);
    if (block.status === 'running') open.add(call);
    else {
      const wasOpen = open.delete(call);
      const isInBackground = n && call.plan.name.endsWith('slow');
      if (!call.answer && (wasOpen || isInBackground))
        tally(wasOpen ? 'late result' : 'early result');
      call.answer = text;
    }
  }
  return open;
}

/**
 * As Claude reads a request: it has the query tool when it needs that, and each query was answered
 * from its own call's result. Gives the ids of the kept results that it has yet to query.
 */
export function checkQueries({ tools = [] }: any, history: any[], facts: Facts) {
  const results = history.filter(({ type }) => type === 'tool_result');
  const kept = new Map<string, string | undefined>();
  for (const text of results.map(textIn)) {
    const [, id, n] =
      /^\[This result is too long.*? id "(.*?)"[^]*?(result of \d+)/.exec(text) ?? [];
    if (id) kept.set(id, n);
  }
  const isDeclared = tools.some(({ name }: any) => name === 'query_result');
  if (!isDeclared) {
    const mustWait = openServerCalls(history).length > 0;
    facts.require(kept.size === 0 || mustWait, 'Claude has a preview, and no tool to query it');
    if (kept.size > 0) tally('query tool waits for a server call');
    return [];
  }
  facts.require(facts.about.keeps || facts.wasSummarised, 'The query tool came for no reason');
  const queries = history.filter(({ name }) => name === 'query_result');
  for (const { id, input } of queries) {
    const answer = results.find((result) => result.tool_use_id === id);
    if (!answer || answer.is_error || !kept.has(input.id)) continue;
    const [found] = /result of \d+/.exec(textIn(answer)) ?? [];
    facts.require(!found || found === kept.get(input.id), `A query got "${textIn(answer)}"`);
    if (found) tally('kept result queried');
  }
  return [...kept.keys()].filter((id) => !queries.some(({ input }) => input.id === id));
}

/** As Claude reads a history: it still knows of each write that it has been told of, unless a summary stands for that. */
export function checkEffectsTold(history: any[], facts: Facts) {
  if (facts.wasSummarised) return;
  const inView = new Set(history.map(({ input }) => input && facts.callWith(input)));
  const notes = history.map((block) => block.text ?? '').join('\n');
  for (const call of facts.calls.values()) {
    const { n, runs, plan } = call;
    if (inView.has(call)) call.wasInView = true;
    else if (call.wasInView && runs > 0 && plan.name !== 'look') {
      const isWhole = notes.includes(`"n":"${n}"`);
      const isNamed = new RegExp(`The call of ${plan.name} .* with some input`).test(notes);
      facts.require(isWhole || isNamed, 'An effect is hidden from Claude', call);
      tally(isWhole ? 'effect told in a note' : 'effect told without its input');
    }
  }
}

/** After a run in which every request failed for a cause outside the history. */
export function checkNothingLeftOut(facts: Facts, before: any, after: any) {
  // A refused turn is left out whatever the API says next.
  const ownOf = ({ omittedBlocks, omittedTurns = [], container, summarised, replaced }: any) =>
    JSON.stringify([
      omittedBlocks,
      omittedTurns.filter(({ why }: any) => why !== 'refusal'),
      container,
      summarised,
      replaced,
    ]);
  facts.require(ownOf(before) === ownOf(after), 'A wrong guess was stored');
  tally('nothing stored for another cause');
}

/** As a run ends: unless it waits for something, an app can go on from its messages alone. */
export function checkHandedOut(facts: Facts, ending: RunResult | RunError) {
  const reason = ending instanceof RunError ? undefined : ending.reason;
  const status = ending instanceof RunError ? 'RunError' : ending.status;
  tally(`ending: ${reason === 'waiting' || reason === 'tool_ended' ? reason : status}`);
  if (status !== 'needs_approval' && reason !== 'waiting') {
    const messages = [...ending.messages, { role: 'user', content: 'Next' }];
    const isAsync = blocksIn(messages).some((block) => block.status === 'running');
    const tools = isAsync ? JSON.parse((ending.state as any).toolsText) : undefined;
    const problems = problemsOf({ ...ask(), container: 'box', tools, messages });
    facts.require(!problems, `Nobody could go on from the messages: ${problems}`);
  }
}

/** Once a conversation has been brought to an orderly end. */
export function checkEnd(facts: Facts, { running, pending, messages, state }: RunResult) {
  const history = blocksIn(messages);
  checkResultsIn(history, facts);
  // Only what a state says that it leaves out may be missing for Claude. The transcript has it all.
  const isLeftOut = (words: string) => [...facts.leftOut].some((part) => part.includes(words));
  const isHidden = ({ n }: CallFacts) => isLeftOut(`"n":"${n}"`);
  const transcript = blocksIn(transcriptOf(state));
  const hasGaps = facts.leftOut.size > 0;
  const toldOpen = checkResultsIn(hasGaps ? transcript : history, facts);
  const said = JSON.stringify(transcript);
  const open = new Set(running.map(({ input }) => facts.callWith(input)));
  const kept = JSON.stringify(history);
  const wasDisturbed = facts.hasCrashed || facts.hasLedgerFailed || facts.hasDuplicate;
  facts.require(pending.length === 0, 'A call is still pending');

  for (const message of facts.sent) {
    const hasArrived = facts.wasSummarised ? facts.read.has(message) : kept.includes(message);
    facts.require(hasArrived || isLeftOut(message), `"${message}" was lost`);
    facts.require(said.includes(message), `"${message}" is not in the transcript`);
  }
  for (const call of facts.calls.values()) {
    const { answer = '', runs, audits, job } = call;
    const must = (holds: unknown, violation: string) => facts.require(holds, violation, call);
    must(runs > 0 || !call.mustRun, 'An approved call never ran');
    if (call.hasSucceeded) {
      const where = facts.wasSummarised ? answer : kept;
      const result = `result of ${call.n}.`;
      must(where.includes(result) || isLeftOut(result) || isHidden(call), 'A result was lost');
      must(said.includes(result), 'A result is not in the transcript');
    }
    must(runs === 0 || !answer.includes('did not run'), 'Claude was told that a call did not run');
    must(
      wasDisturbed || !answer.includes('outcome unknown'),
      'An outcome is unknown for no reason',
    );

    must(toldOpen.has(call) === open.has(call), 'Claude and the app differ on what is running');
    must(!call.wasOpen || open.has(call) || answer, 'An open call was orphaned');
    must(!open.has(call) || (job && !job.report), 'A call stays open though its result came');
    if (open.has(call)) tally(facts.wasSummarised ? 'open across a summary' : 'result never came');

    if (!facts.hasCrashed && (answer || runs > 0) && !open.has(call)) {
      must(audits > 0, 'onCall never heard of a call');
    }
    must(wasDisturbed || audits <= 1, 'onCall heard of a call twice');

    if (answer.includes('Cut to fit')) tally('result cut to fit');
    if (answer.includes('The tool has changed')) tally('input changed by a deploy');
  }
  for (const { content } of history) {
    if (typeof content === 'string' && WAIT_ANSWER.test(content)) tally(content);
  }
}

const WAIT_ANSWER = /^(A result is ready|No call is running|The wait)/;
