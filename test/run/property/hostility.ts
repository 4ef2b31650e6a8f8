import { tally } from './facts';
import type { Facts } from './facts';
import { blocksIn } from './messages';
import type { Answer } from './model';
import type { HostilePlan } from './plan';

/** A block of a request, at any depth, and its path. */
type Placed = { block: any; path: string };

/** The most requests in a row that may go unanswered: those for a rejection, and as many for a refusal. */
const MAX_IN_A_ROW = 18;
const MAX_FOR_OTHER_CAUSE = 9;
const REFUSAL = { role: 'assistant', content: [], stop_reason: 'refusal', usage: {} };

/** An API that turns against a part of the history at some request, and stays against it. */
export class Hostility {
  /** Claude's last reply was a refusal because of the history. */
  hasJustRefused = false;
  private requests = 0;
  private inARow = 0;
  private lastRequest: any;
  /** What it is against, once it has turned. */
  private victims: string[] | undefined;
  private processesLeft = 0;

  constructor(
    private readonly plan: HostilePlan,
    private readonly facts: Facts,
  ) {}

  /** Every request fails now, for a cause that is not in the history. */
  get isUnwell() {
    return this.processesLeft > 0;
  }

  /** As a `run` or `resume` ends. One that died or was aborted may have lost its last reply. */
  nextProcess(wasCutShort = false) {
    this.hasJustRefused &&= !wasCutShort;
    this.inARow = 0;
    this.processesLeft -= 1;
  }

  /** Before the last message: the API is well from here on, and has turned against the history if it can. */
  settle() {
    if (this.lastRequest) this.turn(this.lastRequest);
    this.victims ??= [];
    this.processesLeft = 0;
  }

  /** The answer that the request gets instead of Claude's, if any. */
  answer(request: any): Answer | undefined {
    this.lastRequest = request;
    if (++this.requests >= this.plan.atRequest) this.turn(request);
    const answer = this.objection(request);
    if (!answer) this.hasJustRefused = false;
    else if ('message' in answer) this.hasJustRefused = true;
    this.inARow = answer ? this.inARow + 1 : 0;
    const most = this.isUnwell ? MAX_FOR_OTHER_CAUSE : MAX_IN_A_ROW;
    this.facts.require(this.inARow <= most, `${this.inARow} requests in a row went unanswered`);
    return answer;
  }

  private turn(request: any) {
    if (this.victims) return;
    const { against, pick } = this.plan;
    const found = against === 'nothing' ? [''] : this.candidatesIn(request);
    if (found.length === 0) return;
    // A changed prefix breaks every signature after it.
    const from = pick % found.length;
    this.victims = against === 'signature' ? found.slice(from) : [found[from]!];
    if (against === 'nothing') this.processesLeft = 1 + (pick % 2);
  }

  private candidatesIn(request: any): string[] {
    if (this.plan.against === 'container') return request.container ? [request.container] : [];
    return placedIn(request).flatMap(({ block }) => this.marksOf(block));
  }

  /** What the API could hold against a block. Content counts wherever it is repeated, in a note too. */
  private marksOf(block: any): string[] {
    switch (this.plan.against) {
      case 'file':
        return block.source ? [block.source.url ?? block.source.data] : [];
      case 'signature':
        return block.signature ? [block.signature] : [];
      case 'id':
        // The loop cannot keep Claude from using a refused id again, so only ids that come once count.
        return /^(toolu|srv)_\d+$/.test(block.id) ? [block.id] : [];
      default: {
        const words = block.text ?? (block.input ? JSON.stringify(block.input) : block.content);
        const marks = /Message \d+\.|result of \d+\.|"n":"\d+"/g;
        return typeof words === 'string' ? (words.match(marks) ?? []) : [];
      }
    }
  }

  private objection(request: any): Answer | undefined {
    const { against, names, isHard, pick } = this.plan;
    const { victims = [] } = this;
    let paths: string[] = [];
    if (against === 'nothing') {
      if (!this.isUnwell) return undefined;
      // Even a path may be beside the point.
      paths = [`messages.${pick % request.messages.length}`];
    } else if (against === 'container') {
      if (!victims.includes(request.container)) return undefined;
    } else {
      const isVictim = ({ block }: Placed) =>
        this.marksOf(block).some((one) => victims.includes(one));
      paths = placedIn(request)
        .filter(isVictim)
        .map(({ path }) => path);
      if (paths.length === 0) return undefined;
    }
    if (against === 'content' && !isHard) {
      tally('against content: refusal');
      return { message: REFUSAL };
    }
    const isServers = !isHard && (against === 'container' || against === 'nothing');
    const how = isServers ? 500 : names === 'none' || paths.length === 0 ? 'no path' : 'path';
    tally(`against ${against}: ${how}`);
    if (how !== 'path') return { status: isServers ? 500 : 400, error: 'Scripted' };
    if (names === 'details') return { status: 400, error: 'Scripted', details: { paths } };
    return { status: 400, error: `${paths[0]}: Scripted` };
  }
}

function placedIn({ messages }: any): Placed[] {
  const within = (holder: any, path: string): Placed[] =>
    blocksIn([holder]).flatMap((block, at) => [
      { block, path: `${path}.content.${at}` },
      ...(Array.isArray(block.content) ? within(block, `${path}.content.${at}`) : []),
    ]);
  return messages.flatMap((message: any, at: number) => within(message, `messages.${at}`));
}
