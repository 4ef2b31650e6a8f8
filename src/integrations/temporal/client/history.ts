import type { WorkflowHandle } from '@temporalio/client';
import type { Payload } from '@temporalio/common';

// By default, a client takes no gRPC message over 4 MiB.
const MAX_MESSAGE_BYTES = 4_000_000;

/** A run's input, its activities' results and its updates. Empty if they cannot be decoded. */
export async function inboundValues(run: WorkflowHandle): Promise<unknown[]> {
  let payloads = await inboundPayloads(run);
  const { payloadCodecs, payloadConverter } = run.client.options.loadedDataConverter;
  try {
    for (const codec of payloadCodecs.toReversed()) payloads = await codec.decode(payloads);
    return payloads.map((payload) => payloadConverter.fromPayload(payload));
  } catch {
    // A codec may need each activity's own context, or the payloads may be in external storage.
    return [];
  }
}

// The server limits a page by its number of event batches, not by size, so `fetchHistory` fails on
// a large history. One batch always fits, since the server stores none over 4 MiB.
async function inboundPayloads(run: WorkflowHandle): Promise<Payload[]> {
  const { workflowId, runId, historySize = Infinity } = await run.describe();
  const payloads: Payload[] = [];
  let nextPageToken: Uint8Array | undefined;
  do {
    const page = await run.client.workflowService.getWorkflowExecutionHistory({
      namespace: run.client.options.namespace,
      execution: { workflowId, runId },
      maximumPageSize: historySize < MAX_MESSAGE_BYTES ? undefined : 1,
      nextPageToken,
    });
    for (const event of page.history?.events ?? []) {
      const inbound =
        event.workflowExecutionStartedEventAttributes?.input ??
        event.activityTaskCompletedEventAttributes?.result ??
        event.workflowExecutionUpdateAcceptedEventAttributes?.acceptedRequest?.input?.args;
      payloads.push(...(inbound?.payloads ?? []));
    }
    ({ nextPageToken } = page);
  } while (nextPageToken?.length);
  return payloads;
}
