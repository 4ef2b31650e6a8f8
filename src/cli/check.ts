import { count, ToolDefinitionError } from '../core';
import { runtimeOf } from '../internal';
import { loadHost } from './load-host';
import type { Terminal } from './terminal';
import { warningsAbout } from './warnings';

/** `toolhost check`: the errors in a module's tools or, if it has none, the warnings. Gives the exit code. */
export async function check(modulePath: string, terminal: Terminal): Promise<number> {
  try {
    const entries = [...runtimeOf(await loadHost(modulePath)).registry.entries.values()];
    const warnings = warningsAbout(entries);
    for (const warning of warnings) terminal.print(`warning  ${warning}`);
    terminal.print(
      `${count(entries.length, 'tool')}, 0 errors, ${count(warnings.length, 'warning')}`,
    );
    return 0;
  } catch (error) {
    if (!(error instanceof ToolDefinitionError)) throw error;
    for (const problem of error.problems) terminal.print(`error  ${problem}`);
    terminal.print(count(error.problems.length, 'error'));
    return 1;
  }
}
