import type { RunEvent } from 'toolhost';
import { printable, printLine } from '../../shared/print';

/** Makes a listener that prints a run as it happens. */
export function eventPrinter(): (event: RunEvent) => void {
  let isMidLine = false;
  return (event) => {
    if (event.type === 'text') {
      process.stdout.write(`${isMidLine ? '' : 'Claude  '}${printable(event.text)}`);
    } else if (isMidLine) {
      process.stdout.write('\n');
    }
    isMidLine = event.type === 'text';

    if (event.type === 'tool_call')
      printLine('  call', `${event.name}(${JSON.stringify(event.input)})`);
    if (event.type === 'progress') printLine('  ...', event.message);
    if (event.type === 'approval') printLine('  waits', 'for a manager');
    if (event.type === 'tool_result') {
      const { content, is_error } = event.result;
      printLine(
        is_error ? '  fail' : '  gives',
        typeof content === 'string' ? content : JSON.stringify(content),
      );
    }
  };
}
