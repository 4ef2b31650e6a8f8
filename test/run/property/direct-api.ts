import type { Facts } from './facts';
import { blocksIn, problemsOf } from './messages';
import type { Answer, Model } from './model';

/** The scripted API of one conversation. A request that the real one would refuse is a violation. */
export interface Api {
  canStream: boolean;
  send(body: any, options?: { signal?: AbortSignal }): PromiseLike<unknown>;
}

export type Connect = (model: Model, facts: Facts) => Api;

/** The API without the SDK, HTTP or streams, which would take most of a long run's time. */
export const directApi: Connect = (model, facts) => {
  const signed = new Map<string, Prompt>();
  return {
    canStream: false,
    async send(body) {
      const prompt = new Prompt(body);
      const problem = problemsOf(body) || prompt.brokenSignature(signed);
      facts.require(!problem, `A request was refused: ${problem}`);
      const answer: Answer = problem ? { status: 400, error: problem } : model.answer(body);
      if ('status' in answer) {
        const { status, error, details } = answer;
        throw Object.assign(new Error(error), { status, error: { error: { details } } });
      }
      if (answer.breaks) throw new TypeError('terminated');
      for (const { signature } of answer.message.content) {
        if (signature) signed.set(signature, prompt.frozen());
      }
      return answer.message;
    },
  };
};

/** A request as a signature binds it: the tools, the system prompt, and each block with its role. */
class Prompt {
  private readonly parts: [role: string, value: any][];
  private readonly texts: string[] = [];

  constructor({ tools = [], system = [], messages }: any) {
    this.parts = [
      ['tools', tools],
      ['system', blocksIn([{ content: system }])],
    ];
    for (const message of messages) {
      for (const block of blocksIn([message])) this.parts.push([message.role, block]);
    }
  }

  /** Takes every part's text now, so that a later change to an object cannot go unnoticed. */
  frozen() {
    for (const at of this.parts.keys()) this.textAt(at);
    return this;
  }

  brokenSignature(signed: Map<string, Prompt>) {
    for (const [at, [, { signature }]] of this.parts.entries()) {
      if (!signature) continue;
      const before = signed.get(signature)!.texts;
      const isIntact =
        before.length <= at &&
        before.every((text, index) => text === this.textAt(index)) &&
        this.parts.slice(before.length, at).every(([role]) => role === 'assistant');
      if (!isIntact) return `invalid signature ${signature}`;
    }
    return undefined;
  }

  private textAt(at: number) {
    const mark = ',"cache_control":{"type":"ephemeral"}';
    return (this.texts[at] ??= JSON.stringify(this.parts[at]).replaceAll(mark, ''));
  }
}
