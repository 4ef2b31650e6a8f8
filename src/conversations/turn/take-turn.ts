import { isRecord, ResumeError, RunError } from '../../core';
import type { AnsweredCall, CallRequest, JsonObject, RunEvent, RunResult } from '../../core';
import { checkParams, runPorts } from '../../host';
import { drive, readState } from '../../run';
import type { BackgroundWork, Ports } from '../../run';
import { notFound } from '../owners';
import type { Settings } from '../settings';
import type { Journal } from '../storage/journal';
import type { Saved } from '../storage/records';
import { isLeased } from './call-leases';
import type { CallLeases } from './call-leases';
import { continued, opened } from './next-state';
import type { News } from './next-state';
import { withoutRefusedMessage } from './refused-message';

/** A turn that holds its conversation's lease. */
export interface Turn {
  id: string;
  context: unknown;
  journal: Journal;
  /** Aborts if the caller does, or if the lease is lost. */
  signal: AbortSignal;
  work: BackgroundWork;
  callLeases: CallLeases;
  emit(event: RunEvent): void;
  /** Someone hears the events, so replies are worth streaming. */
  hasListener: boolean;
}

/** Applies a turn's news to the stored conversation, and runs the loop until it is someone else's turn. */
export async function takeTurn(settings: Settings, turn: Turn, news: News): Promise<RunResult> {
  const { runtime } = settings;
  const { id, journal, context } = turn;
  if (!journal.confirmed && news.message === undefined) throw notFound(id);
  const params = await paramsFor(settings, context).catch(async (error: unknown) => {
    await storeResults(settings, turn);
    throw error;
  });
  let hasReplied = false;
  const emit = (event: RunEvent): void => {
    hasReplied ||= event.type === 'message';
    turn.emit(event);
  };
  const answers = new Map<string, AnsweredCall>();
  const ports = portsFor(settings, { ...turn, emit }, params, answers);
  const saved = journal.confirmed
    ? continued(journal.confirmed, params, news, await ports.refresh?.())
    : opened(runtime, params, news, context);
  ports.save = (state) => journal.save({ ...saved, state });

  try {
    const result = await runtime.aroundRun(id, () => drive(saved.state, ports, news.results));
    // Without a new reply, `result.text` is from an earlier turn. A retry should get it back, but it
    // must not pass for the answer to a new message.
    return saved.state.queued && !hasReplied ? { ...result, text: '' } : result;
  } catch (error) {
    if (!(error instanceof RunError)) throw error;
    await saveFailure(journal, saved, news, error).catch((failure: unknown) => {
      // The process that took over cannot know how this turn's calls ended.
      if (failure instanceof ResumeError && failure.code === 'LEASE_LOST')
        for (const [key, answer] of answers) turn.work.addLate(key, answer);
      throw failure;
    });
    throw error;
  }
}

/** Stores the results of this process's background methods, which would be lost with it, and asks nothing. */
async function storeResults(settings: Settings, turn: Turn): Promise<void> {
  const { journal, work } = turn;
  const saved = journal.confirmed;
  if (!saved || !work.hasResult) return;
  const save: Ports['save'] = (state) => journal.save({ ...saved, state });
  // The turn is about to fail, so it has no `turn_end`.
  const emit: Ports['emit'] = (event) => (event.type === 'turn_end' ? undefined : turn.emit(event));
  await drive(saved.state, { ...portsFor(settings, turn, {}), maxTurns: 0, save, emit });
}

async function paramsFor({ options }: Settings, context: unknown): Promise<JsonObject> {
  const params: unknown =
    typeof options.params === 'function' ? await options.params(context) : options.params;
  if (!isRecord(params) || 'messages' in params) {
    throw new TypeError(
      "params must be the SDK's, such as { model, max_tokens }, without messages.",
    );
  }
  checkParams(params);
  return params;
}

/** `answers` gets the answer of each call that the turn runs, by key. */
function portsFor(
  { runtime, client, options }: Settings,
  turn: Turn,
  params: JsonObject,
  answers?: Map<string, AnsweredCall>,
): Ports {
  const { id, context, signal, journal, callLeases } = turn;
  const runOptions = { ...options, onEvent: undefined, context, signal };
  // A system prompt or a tool that today's params lack has been removed.
  const whole = { system: undefined, tools: [], ...params };
  const ports = runPorts(runtime, client, runOptions, whole, (event) => turn.emit(event));
  const named = (request: CallRequest): CallRequest => ({ ...request, conversationId: id });
  return {
    ...ports,
    work: turn.work,
    ask: (request, purpose) =>
      ports.ask(turn.hasListener ? { stream: true, ...request } : request, purpose),
    async call(request, listeners) {
      // A background method outlives its turn, so it has a lease and a signal of its own.
      const own = request.background ? await callLeases.take(request.call) : signal;
      const report = await runtime.call(named(request), { context, signal: own, ...listeners });
      if (report.status === 'answered') answers?.set(request.call.key, report);
      return report;
    },
    report: (request, answer) => runtime.report(named(request), answer, { context, signal }),
    isAlive: (call) => isLeased(call, journal.leases),
  };
}

/** Stores what a failed turn has done. Throws the store's own error if the failure was the store's. */
async function saveFailure(
  journal: Journal,
  saved: Saved,
  news: News,
  { state, cause }: RunError,
): Promise<void> {
  const storeError = cause instanceof ResumeError ? cause : undefined;
  if (storeError?.code === 'LEASE_LOST') throw storeError;
  // The caller is told that the message was not taken, so it must not turn up later.
  if (storeError && news.message !== undefined && !journal.hasWritten) {
    journal.discard();
    throw storeError;
  }
  const kept = withoutRefusedMessage({ ...saved, state: readState(state) }, news, cause);
  await (kept.state.messages.length > 0 ? journal.save(kept) : journal.delete());
  if (storeError) throw storeError;
}
