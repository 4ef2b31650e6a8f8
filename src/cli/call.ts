import { randomUUID } from 'node:crypto';
import { count } from '../core';
import type { HostRuntime, ResultBlock } from '../internal';
import { runtimeOf } from '../internal';
import type { Arguments } from './arguments';
import { withModule } from './module/load-module';
import { mayLackContext } from './missing-context';
import type { Terminal } from './terminal';

/** `toolhost call`: one call, with the result that Claude would get. Returns the exit code. */
export function call(args: Arguments, terminal: Terminal): Promise<number> {
  return withModule(args.modulePath, terminal, ({ host }) =>
    callOn(runtimeOf(host), args, terminal),
  );
}

async function callOn(runtime: HostRuntime, args: Arguments, terminal: Terminal): Promise<number> {
  const { name, input, context, json, approve } = args;
  const interrupt = new AbortController();
  process.once('SIGINT', () => interrupt.abort());
  const answer = await runtime.answer(
    { id: `cli_${randomUUID()}`, name, input },
    {
      context,
      signal: interrupt.signal,
      approve: approve ? () => true : undefined,
      onProgress: (message) => terminal.note(message),
    },
  );

  const { result, outcome, repairs } = answer;
  for (const { path, kind } of repairs) terminal.note(`Repaired ${path || 'the input'}: ${kind}`);
  const { content } = result;
  const text = typeof content === 'string' ? content : content.map(describe).join('\n');
  if (json) terminal.print(JSON.stringify(result, null, 2));
  else if (result.is_error) terminal.note(text);
  else terminal.print(text);

  if (outcome === 'rejected') terminal.note('To approve it, add --approve.');
  if (outcome === 'unknown_tool' && runtime.registry.entries.has(name)) {
    terminal.note(`${name} exists, but its isEnabled refused. Pass a --context that it accepts.`);
  }
  if (mayLackContext(answer, context))
    terminal.note('If the tool reads ctx.context, pass --context.');
  return result.is_error ? 1 : 0;
}

function describe(block: ResultBlock): string {
  if (block.type === 'text') return block.text;
  if ((block.type === 'image' || block.type === 'document') && block.source.type === 'base64') {
    const size = count(Buffer.byteLength(block.source.data, 'base64'), 'byte');
    return `[${block.source.media_type}, ${size}; --json prints the data]`;
  }
  return JSON.stringify(block);
}
