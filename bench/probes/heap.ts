// The live heap before and after many runs of one host, with nothing else in the process.
import assert from 'node:assert/strict';
import { ANSWER, conversation } from '../conversation';
import { serveProbe } from '../probe';
import { ScriptedApi } from '../scripted-api';
import { toolhost } from '../sides/toolhost';
import { once } from '../timing';

serveProbe(async (...runCounts) => {
  const { tools, replies } = conversation();
  const task = toolhost.run(tools, new ScriptedApi(replies));
  const heaps: number[] = [];
  for (const runs of runCounts) {
    for (let run = 0; run < Number(runs); run++) {
      assert.equal(await once(task), ANSWER);
      await new Promise(setImmediate);
    }
    heaps.push(await liveHeap());
  }
  return heaps;
});

// More than one collection, since the finalisers of responses run between them.
async function liveHeap(): Promise<number> {
  for (let pass = 0; pass < 4; pass++) {
    await new Promise(setImmediate);
    gc!();
  }
  return process.memoryUsage().heapUsed;
}
