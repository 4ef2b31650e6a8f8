import { Context } from '@temporalio/activity';
import type Anthropic from '@anthropic-ai/sdk';
import type { JsonObject } from '../../core';
import type { Request } from '../../run';
import { readLines } from './pages';
import { QUERY } from './protocol';
import type { Mark } from './protocol';

const MAX_CACHED_CHARS = 64_000_000;

interface Copy {
  edition: number;
  lines: string[];
  chars: number;
}

/** A worker's copies of recent transcripts, so that a request need only fetch what is new. */
export class RequestCache {
  /** By run id, the least recently used first. */
  private readonly copies = new Map<string, Copy>();
  private chars = 0;

  /** The request that `mark` names, in the workflow of the current activity. */
  async read(mark: Mark): Promise<Request> {
    const { client, info } = Context.current();
    if (!info.workflowExecution) throw new Error('Only a workflow can ask Claude.');
    const { workflowId, runId } = info.workflowExecution;
    const workflow = client.workflow.getHandle(workflowId, runId);

    const copy = this.copies.get(runId);
    const known = copy?.edition === mark.edition ? copy.lines.slice(0, mark.length) : [];
    const rest = await readLines((at) => workflow.query(QUERY.page, at), mark, known.length);
    if (!rest) throw new Error('The conversation has moved on from this request.');
    const lines = [...known, ...rest];
    this.keep(runId, mark.edition, lines);

    const [params, ...messages] = lines.map((line): unknown => JSON.parse(line));
    return { ...(params as JsonObject), messages: messages as Anthropic.MessageParam[] };
  }

  private keep(runId: string, edition: number, lines: string[]): void {
    this.drop(runId);
    const chars = lines.reduce((sum, line) => sum + line.length, 0);
    this.copies.set(runId, { edition, lines, chars });
    this.chars += chars;
    for (const oldest of this.copies.keys()) {
      if (this.chars <= MAX_CACHED_CHARS) return;
      this.drop(oldest);
    }
  }

  private drop(runId: string): void {
    this.chars -= this.copies.get(runId)?.chars ?? 0;
    this.copies.delete(runId);
  }
}
