// Bundles the workflows once, so that each worker starts sooner.
import { writeFileSync } from 'node:fs';
import { bundleWorkflowCode } from '@temporalio/worker';

const { file } = JSON.parse(process.argv[2]!);
process.on('disconnect', () => process.exit());
void bundleWorkflowCode({ workflowsPath: require.resolve('./workflows') }).then(({ code }) => {
  writeFileSync(file, code);
  process.send!('done');
});
