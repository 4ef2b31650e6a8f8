import { count, messagesOf, ToolDefinitionError } from '../core';
import { runtimeOf } from '../internal';
import type { HostRuntime } from '../internal';
import type { Arguments } from './arguments';
import { findingsOf, tokensIn, undeferred } from './findings';
import { withModule } from './module/load-module';
import type { Terminal } from './terminal';

/** `toolhost check`: prints a module's findings, and the size of its tools. Returns the exit code. */
export async function check({ modulePath }: Arguments, terminal: Terminal): Promise<number> {
  // The report lists the host's own warnings, which Node would print a second time.
  process.removeAllListeners('warning').on('warning', (warning: NodeJS.ErrnoException) => {
    if (warning.code !== 'DEFINITION') terminal.note(`${warning.name}: ${warning.message}`);
  });
  try {
    return await withModule(modulePath, terminal, ({ host }) => report(runtimeOf(host), terminal));
  } catch (error) {
    if (!(error instanceof ToolDefinitionError)) throw error;
    for (const problem of error.problems) terminal.print(`error  ${problem}`);
    terminal.print(count(error.problems.length, 'error'));
    return 1;
  }
}

async function report(runtime: HostRuntime, terminal: Terminal): Promise<number> {
  const tools = [...runtime.registry.entries.values()];
  const findings = await findingsOf(runtime);
  const [errors = 0, warnings = 0, hints = 0, skipped = 0] = (
    ['error', 'warning', 'hint', 'skipped'] as const
  ).map((level) => {
    const messages = messagesOf(findings, level);
    for (const message of messages) terminal.print(`${level}  ${message}`);
    return messages.length;
  });

  const [all, loaded] = [tokensIn(tools), tokensIn(undeferred(tools))];
  const deferred = loaded < all ? ` (${count(loaded, 'token')} not deferred)` : '';
  const totals = [
    `${count(tools.length, 'tool')} of about ${count(all, 'token')}${deferred}`,
    count(errors, 'error'),
    count(warnings, 'warning'),
    ...(hints > 0 ? [count(hints, 'hint')] : []),
    ...(skipped > 0 ? [`${skipped} skipped`] : []),
  ];
  terminal.print(totals.join(', '));
  return errors > 0 ? 1 : 0;
}
