import { count, messagesOf, ToolDefinitionError } from '../core';
import { runtimeOf } from '../internal';
import type { HostRuntime, RegisteredTool } from '../internal';
import type { Arguments } from './arguments';
import { loadHost } from './load-host';
import type { Terminal } from './terminal';
import { warningsAbout } from './warnings';

/** `toolhost check`: prints a module's errors, warnings and hints. Returns the exit code. */
export async function check({ modulePath }: Arguments, terminal: Terminal): Promise<number> {
  // The report lists the host's own warnings, which Node would print a second time.
  process.removeAllListeners('warning').on('warning', (warning: NodeJS.ErrnoException) => {
    if (warning.code !== 'DEFINITION') terminal.note(`${warning.name}: ${warning.message}`);
  });
  try {
    return await report(runtimeOf(await loadHost(modulePath)), terminal);
  } catch (error) {
    if (!(error instanceof ToolDefinitionError)) throw error;
    for (const problem of error.problems) terminal.print(`error  ${problem}`);
    terminal.print(count(error.problems.length, 'error'));
    return 1;
  }
}

async function report(runtime: HostRuntime, terminal: Terminal): Promise<number> {
  const tools = [...runtime.registry.entries.values()];
  const errors = await apiErrors(tools);
  const warnings = [
    ...messagesOf(runtime.findings, 'warning'),
    ...warningsAbout(tools, runtime.options),
  ];
  const hints = messagesOf(runtime.findings, 'hint');
  for (const error of errors) terminal.print(`error  ${error}`);
  for (const warning of warnings) terminal.print(`warning  ${warning}`);
  for (const hint of hints) terminal.print(`hint  ${hint}`);

  const totals = [
    count(tools.length, 'tool'),
    count(errors.length, 'error'),
    count(warnings.length, 'warning'),
    ...(hints.length > 0 ? [count(hints.length, 'hint')] : []),
  ];
  terminal.print(totals.join(', '));
  return errors.length > 0 ? 1 : 0;
}

/** Why the API would reject each tool. The host has already checked the rules that span tools. */
async function apiErrors(tools: RegisteredTool[]): Promise<string[]> {
  // Loaded here, so that the other commands start without the SDK and ajv.
  const { checkRequest } = await import('toolhost/testing');
  const request = { model: 'any', max_tokens: 1, messages: [{ role: 'user', content: 'Hi' }] };
  const path = 'tools.0.';
  return tools.flatMap(({ where, definition }) =>
    checkRequest({ ...request, tools: [definition] })
      .filter((problem) => problem.startsWith(path))
      .map((problem) => `${where}: the API would reject it. ${problem.slice(path.length)}.`),
  );
}
