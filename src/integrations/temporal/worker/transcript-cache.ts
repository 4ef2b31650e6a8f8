import { Context } from '@temporalio/activity';
import { readTranscript } from '../client';
import type { Mark } from '../protocol';

// Bounds the bookkeeping for copies that hold no lines.
const MAX_COPIES = 100_000;

/** The first lines of one run's transcript. */
interface Copy {
  edition: number;
  lines: string[];
  /** When it was last read, as a count of the cache's reads. */
  readAt: number;
}

/** A worker's copies of recent transcripts, so that a request need only fetch what is new. */
export class TranscriptCache {
  /** By run id, the least recently used first. */
  private readonly copies = new Map<string, Copy>();
  private chars = 0;
  private reads = 0;

  constructor(private readonly maxChars: number) {}

  /** The JSON of each entry that `mark` names, in the current activity's run or an earlier one. */
  async read({ edition, length, isHandedOver }: Mark, earlierRunId?: string): Promise<string[]> {
    const { client, info } = Context.current();
    if (!info.workflowExecution) throw new Error('Only a workflow can ask Claude.');
    const runId = earlierRunId ?? info.workflowExecution.runId;
    const run = client.workflow.getHandle(info.workflowExecution.workflowId, runId);

    const copy = this.copies.get(runId);
    const known = copy?.edition === edition ? copy.lines.slice(0, length) : [];
    const rest = await readTranscript(run, { edition, length, isHandedOver }, known.length);
    if (!rest) throw new Error('The conversation has moved on from this request.');
    const lines = [...known, ...rest];
    this.keep(runId, { edition, lines: [...lines], readAt: ++this.reads });
    return lines;
  }

  /**
   * Makes room by shortening the copies that were not read since this one last was, then this one.
   * Plain LRU would always drop the copy that is needed next, when conversations take turns.
   */
  private keep(runId: string, copy: Copy): void {
    const previous = this.copies.get(runId);
    this.delete(runId);
    this.copies.set(runId, copy);
    this.chars += charsIn(copy);
    for (const [id, other] of this.copies) {
      if (this.copies.size > MAX_COPIES) this.delete(id);
      else if (this.chars <= this.maxChars || other.readAt > (previous?.readAt ?? 0)) break;
      else if (this.shorten(other) === 0) this.delete(id);
    }
    this.shorten(copy);
  }

  /** Drops lines from the end until the cache fits, and gives the number that are left. */
  private shorten({ lines }: Copy): number {
    while (this.chars > this.maxChars && lines.length > 0) this.chars -= lines.pop()?.length ?? 0;
    return lines.length;
  }

  private delete(runId: string): void {
    const copy = this.copies.get(runId);
    if (copy) this.chars -= charsIn(copy);
    this.copies.delete(runId);
  }
}

function charsIn({ lines }: Copy): number {
  return lines.reduce((sum, line) => sum + line.length, 0);
}
