// Exports what toolhost hands to an app, with no type written. To emit this file's declarations, the
// compiler must be able to name each type, so one that is not exported is an error here.
import { configured, Conversations, memoryLedger, memoryStore, prefixed, ToolHost } from 'toolhost';
import type { Middleware, ResumeError, RunResult, ToolInfo } from 'toolhost';
import { mcpSource } from 'toolhost/mcp/client';
import { ToolHostModule } from 'toolhost/nestjs';
import { postgresLedger, postgresStore } from 'toolhost/postgres';
import { callTool, cassette, evaluate, fakeClaude, storeContract } from 'toolhost/testing';

export const claude = fakeClaude([]);
export const recorded = cassette('run.json');
export const measure = (host: never) =>
  evaluate(host, claude.client, [], { params: { model: 'm', max_tokens: 1 } });
export const firstAttempt = async (host: never) => {
  const attempt = (await measure(host)).cases[0]!.attempts[0]!;
  return { attempt, calls: attempt.calls, failures: attempt.failures };
};
export const checks = storeContract(memoryStore);

export const sources = [prefixed('a_', configured({}, { readOnly: true }))];
export const remote = (client: never) => mcpSource(client);
export const hintsOf = (tool: ToolInfo) => tool.annotations;
export const callOf = (...[call]: Parameters<Middleware>) => call;
export const nestModule = ToolHostModule.forRoot();

export const host = new ToolHost(sources);
export const runnable = host.runnableTools();
export const called = callTool(host, 'a');
export const statusOf = (result: RunResult) => result.status;
export const reasonOf = (result: RunResult) => result.reason!;
export const callsOf = (result: RunResult) => result.calls;
export const outcomeOf = (result: RunResult) => result.calls[0]!.outcome;
export const repairsOf = (result: RunResult) => result.calls[0]!.repairs;
export const runningOf = (result: RunResult) => result.running;
export const codeOf = (error: ResumeError) => error.code;

export const store = (pool: never) => postgresStore(pool);
export const ledger = (pool: never) => postgresLedger(pool);
export const claim = memoryLedger().claim('key', { approved: true }, 1);
export const finish = memoryLedger().finish;
export const append = memoryStore().append;

export const chat = new Conversations(host, claude.client, {
  params: { model: 'any', max_tokens: 1 },
  store: memoryStore(),
});
export const stored = chat.get('id');
export const pending = chat.pending();
