// A refund that waits for approval. One process asks and ends; another decides and finishes.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { IsInt, IsString, Min } from 'class-validator';
import { memoryLedger, Tool, ToolHost, userMessage } from 'toolhost';
import type { RunState, ToolContext } from 'toolhost';
import { reply, toolUse } from 'toolhost/testing';
import { connect, lastResults, settings } from './shared/claude';
import { printConversation, printLine } from './shared/print';

class RefundDto {
  @IsString() orderId!: string;
  @IsInt() @Min(1) cents!: number;
}

class Billing {
  @Tool({
    description: 'Refunds an order.',
    input: RefundDto,
    needsApproval: (dto) => dto.cents > 5000,
  })
  refund({ orderId, cents }: RefundDto, { approval }: ToolContext): string {
    return `Refunded ${cents} cents of ${orderId}, approved by ${approval?.by ?? 'policy'}.`;
  }
}

interface Saved {
  state: RunState;
  pendingIds: string[];
}

// Only one process decides here. Where several might, they must share a postgresLedger.
const host = new ToolHost([new Billing()], { ledger: memoryLedger() });

async function ask(file: string): Promise<void> {
  const client = connect([reply(toolUse('refund', { orderId: 'A-1001', cents: 12_000 }))]);
  const messages = [userMessage('Please refund $120 of order A-1001.')];
  const { status, pending, state } = await host.run(client, { ...settings, messages });
  printLine('Status', `${status}, in process ${process.pid}`);
  for (const { name, input } of pending) printLine('Waiting', `${name}(${JSON.stringify(input)})`);
  writeFileSync(
    file,
    JSON.stringify({ state, pendingIds: pending.map(({ id }) => id) } satisfies Saved),
  );
}

async function decide(file: string): Promise<void> {
  const client = connect([(request) => reply(`Done. ${lastResults(request).join()}`)]);
  const { state, pendingIds } = JSON.parse(readFileSync(file, 'utf8')) as Saved;
  const decisions = Object.fromEntries(
    pendingIds.map((id) => [id, { approved: true, by: 'the manager' }]),
  );
  const result = await host.resume(client, state, { decisions });
  printLine('Status', `${result.status}, in process ${process.pid}`);
  printConversation(result.messages);
}

function runBoth(): void {
  const folder = mkdtempSync(path.join(tmpdir(), 'approval-'));
  try {
    for (const step of ['--ask', '--decide']) {
      const args = [__filename, step, path.join(folder, 'state.json'), ...process.argv.slice(2)];
      execFileSync(process.execPath, args, { stdio: 'inherit' });
      console.log();
    }
  } catch {
    // The step has already said what went wrong.
    process.exitCode = 1;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const { values } = parseArgs({
  options: { ask: { type: 'string' }, decide: { type: 'string' }, live: { type: 'boolean' } },
});
if (values.ask) void ask(values.ask);
else if (values.decide) void decide(values.decide);
else runBoth();
