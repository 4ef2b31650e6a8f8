// Replays histories against today's workflow, and sends back the errors.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import { temporal } from '@temporalio/proto';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';

const { files, bundle }: { files: string[]; bundle: string } = JSON.parse(process.argv[2]!);

function read(file: string) {
  const bytes = readFileSync(file);
  if (file.endsWith('.binpb')) return temporal.api.history.v1.History.decode(bytes);
  return JSON.parse((file.endsWith('.gz') ? gunzipSync(bytes) : bytes).toString());
}

async function main() {
  Runtime.install({ logger: new DefaultLogger('ERROR') });
  const histories = files.map((file) => ({
    workflowId: path.basename(file),
    history: read(file),
  }));
  const options = { workflowBundle: { codePath: bundle }, debugMode: true };
  const errors = [];
  let replayed = 0;
  for await (const { workflowId, error } of Worker.runReplayHistories(options, histories)) {
    replayed += 1;
    if (error) errors.push(`${workflowId}: ${error.name}: ${error.message}`);
  }
  if (replayed !== files.length) errors.push(`Only ${replayed} histories were replayed.`);
  process.send!(errors);
}

process.on('disconnect', () => process.exit());
void main();
