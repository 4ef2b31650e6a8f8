// Replays a history against today's workflow, and sends back the error, or null.
import { readFileSync } from 'node:fs';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';

const { file } = JSON.parse(process.argv[2]!);
Runtime.install({ logger: new DefaultLogger('ERROR') });
process.on('disconnect', () => process.exit());
Worker.runReplayHistory(
  { workflowsPath: require.resolve('toolhost/temporal/workflow') },
  JSON.parse(readFileSync(file, 'utf8')),
).then(
  () => process.send!(null),
  (error: Error) => process.send!(`${error.name}: ${error.message}`),
);
