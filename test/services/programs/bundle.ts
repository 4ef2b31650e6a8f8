// Builds the Temporal tests' programs and workflows. Under tsx, each worker would take twice as long to start.
import { renameSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { bundleWorkflowCode } from '@temporalio/worker';
import { build } from 'esbuild';

const { folder }: { folder: string } = JSON.parse(process.argv[2]!);

async function main() {
  await build({
    entryPoints: ['./worker', './replay'].map((name) => require.resolve(name)),
    outdir: folder,
    bundle: true,
    packages: 'external',
    platform: 'node',
  });
  const { code } = await bundleWorkflowCode({
    workflowsPath: require.resolve('./workflows'),
    // It acts on one stored history only.
    workflowInterceptorModules: [require.resolve('./update-order')],
  });
  // Another test file may be reading its own copy of this already.
  const draft = path.join(folder, `${process.pid}.draft`);
  writeFileSync(draft, code);
  renameSync(draft, path.join(folder, 'workflows.js'));
  process.send!('done');
}

process.on('disconnect', () => process.exit());
void main();
