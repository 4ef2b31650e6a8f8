import { runtimeOf } from '../../internal';
import type { Arguments } from '../arguments';
import { withModule } from '../module/load-module';
import type { Terminal } from '../terminal';
import { chatOperations } from './chats';
import { listen } from './server';
import { toolOperations } from './tools';

/** `toolhost inspect`: serves the inspector until it is interrupted. Returns the exit code. */
export function inspect(args: Arguments, terminal: Terminal): Promise<number> {
  return withModule(args.modulePath, terminal, async ({ host, chat }) => {
    const operations = {
      ...toolOperations(runtimeOf(host), args, chat !== undefined),
      ...(chat && chatOperations(chat)),
    };
    const server = await listen(operations, args.port);
    // Not `once`: npm passes Ctrl-C on, and the second signal must not cut the closing short.
    const interrupted = new Promise((resolve) =>
      process.on('SIGINT', resolve).on('SIGTERM', resolve),
    );
    terminal.print(server.url);
    terminal.note('Open this address. Whoever has it can call your tools. Press Ctrl-C to stop.');
    await interrupted;
    await server.close();
    return 0;
  });
}
