// Runs the toolhost command on ./tools.ts, as compiled. In an app, you would type `npx toolhost`.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import path from 'node:path';

const manifest = require.resolve('toolhost/package.json');
const { bin } = JSON.parse(readFileSync(manifest, 'utf8')) as { bin: { toolhost: string } };
const program = path.resolve(manifest, '..', bin.toolhost);

function toolhost(...args: string[]): void {
  console.log(
    `$ toolhost ${args.map((arg) => (arg.startsWith('{') ? `'${arg}'` : arg)).join(' ')}`,
  );
  const { status } = spawnSync(process.execPath, [program, ...args], {
    cwd: __dirname,
    stdio: 'inherit',
  });
  console.log(status === 0 ? '' : `(exit code ${status})\n`);
}

toolhost('list', 'tools.js');
toolhost('check', 'tools.js');
toolhost('call', 'tools.js', 'list_orders', '{"status": "open"}');
toolhost('call', 'tools.js', 'list_orders', '{"status": "lost", "limit": 500}');
toolhost('call', 'tools.js', 'refund', '{"order_id": "A-2"}');
toolhost('call', 'tools.js', 'refund', '{"order_id": "A-2"}', '--approve');
