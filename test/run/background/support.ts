import { Exclude, Expose } from 'class-transformer';
import { Ctx, memoryLedger, Param, prefixed, Tool, ToolHost } from 'toolhost';
import type { HostOptions, ToolContext } from 'toolhost';
import { toolUse } from 'toolhost/testing';

export class ExportFile {
  @Expose() url = 'files/1.csv';
  @Exclude() bucketKey = 'secret';
}

/** A host with slow tools. A report runs until the test calls `finish`. */
export function office(options?: HostOptions<any>, prefix?: string) {
  const ran: string[] = [];
  const jobs = new Map<
    string,
    { ctx: ToolContext; resolve(value: unknown): void; reject(error: unknown): void }
  >();
  class Office {
    @Tool({ description: 'Builds a report.', background: true })
    report(@Ctx() ctx: ToolContext) {
      ran.push('report');
      return new Promise((resolve, reject) => jobs.set(ctx.toolUseId, { ctx, resolve, reject }));
    }
    @Tool({ description: 'Counts.', background: true })
    async count(@Param('to') to: number) {
      return to;
    }
    @Tool({ description: 'Starts an export.', background: true, returns: ExportFile })
    startExport(@Ctx() ctx: ToolContext) {
      ran.push('export');
      return ctx.defer(`Started job ${ctx.toolUseId}.`);
    }
    @Tool({ description: 'Pays.', needsApproval: true })
    pay(@Param('cents') cents: number) {
      ran.push(`pay ${cents}`);
      return `paid ${cents}`;
    }
    @Tool('Mails.')
    mail() {
      ran.push('mail');
      return 'mailed';
    }
  }
  const host = new ToolHost<any>([prefix ? prefixed(prefix, Office) : Office], {
    ledger: memoryLedger(),
    ...options,
  });
  const finish = (value: unknown = 'the report', id = 'b1') => jobs.get(id)!.resolve(value);
  return { host, ran, jobs, finish };
}

export const report = (id = 'b1') => toolUse('report', {}, id);
export const startExport = (id = 'e1') => toolUse('start_export', {}, id);
export const pay = (cents: unknown, id = 'p1') => toolUse('pay', { cents }, id);
export const wait = (input: object = {}, id = 'w1') => toolUse('wait', input, id);

/** A history with each block as one line, to compare at a glance. */
export function lines(messages: readonly any[]): string[] {
  return messages.flatMap(({ role, content }) =>
    (typeof content === 'string' ? [{ type: 'text', text: content }] : content).map(
      (block: any) => {
        if (block.type === 'tool_use') return `${block.id} ${block.name}`;
        if (block.type !== 'tool_result') return `${role}: ${block.text ?? block.type}`;
        return `${block.tool_use_id}${block.status ? ' …' : ' ='} ${block.content}`;
      },
    ),
  );
}

export const RUNNING = 'The call is running in the background. Its result will follow.';
export const AWAITING =
  'The call is waiting for approval, and has not run. Its result will follow.';
