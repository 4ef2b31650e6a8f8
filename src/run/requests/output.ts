import type Anthropic from '@anthropic-ai/sdk';
import { blocksOf, isRecord, parseJson, userMessage } from '../../core';
import type { Block, JsonObject } from '../../core';
import type { ActiveRun, Ending } from '../active-run';
import { deliver } from '../history/messages';
import { CORRECTION } from '../history/notices';
import type { OutputPort, Request } from '../ports';

const MAX_CORRECTIONS = 2;

/** The request with the format of its final answer. */
export function withOutputFormat(request: Request, output: OutputPort | undefined): Request {
  // The API refuses a format beside citations. A wrong answer is then sent back with its schema.
  if (!output || request.messages.flatMap(blocksOf).some(hasCitations)) return request;
  const config = request.output_config as JsonObject | undefined;
  return { ...request, output_config: { ...config, format: output.format } };
}

/** Checks the final answer of a turn that is done. An invalid one reopens the turn, or stops it. */
export async function checkOutput(run: ActiveRun): Promise<Pick<Ending, 'output'>> {
  const { output } = run.ports;
  const { ended, reason, lastReply, corrections = 0 } = run.state;
  if (!output || ended !== 'done' || reason) return {};
  const checked = await output.check(answerIn(lastReply?.content ?? []));
  if ('value' in checked) return { output: checked.value };

  if (corrections >= MAX_CORRECTIONS) {
    run.state = { ...run.state, ended: 'stopped', reason: 'invalid_output' };
    return {};
  }
  const schema = JSON.stringify(output.format.schema);
  const text = `${CORRECTION}Your final answer is not valid.\n${checked.problems}\nReply with only the JSON that this schema describes: ${schema}`;
  run.state = {
    ...deliver({ ...run.state, queued: [userMessage(text)] }),
    corrections: corrections + 1,
  };
  return {};
}

/** The last text block if it holds a whole object. Otherwise all of them, since citations cut a text up. */
function answerIn(content: readonly Anthropic.ContentBlock[]): string {
  // Text before a server tool's result is not the answer.
  const from = content.findLastIndex(({ type }) => type !== 'text') + 1;
  const texts = content.slice(from) as Anthropic.TextBlock[];
  const last = texts.at(-1)?.text ?? '';
  const isWhole = /^\s*```\w*\n\s*\{/.test(last) || isRecord(parseJson(last));
  return isWhole ? last : texts.map(({ text }) => text).join('');
}

function hasCitations(block: Block): boolean {
  const { citations, content } = block as { citations?: { enabled?: boolean }; content?: unknown };
  return citations?.enabled === true || (Array.isArray(content) && content.some(hasCitations));
}
