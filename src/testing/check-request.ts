import { isRecord } from '../core';
import { requestParts } from './request-parts';
import { checkAsyncTools } from './rules/async-tools';
import { checkCaching } from './rules/caching';
import { checkCitations, checkDocuments, checkImages } from './rules/media';
import { checkModel } from './rules/model';
import { checkFallbacks, checkPairing } from './rules/pairing';
import { checkPendingCalls } from './rules/pending-calls';
import { checkResults } from './rules/results';
import { checkOutputFormat } from './rules/schemas/input-schema';
import { checkShape, checkSystemMessages } from './rules/shape';
import { checkBlankText, checkSurrogates } from './rules/text';
import { checkTools } from './rules/tools';

/** The largest body that the API takes. A larger one gets a 413, not a 400. */
export const MAX_REQUEST_BYTES = 32 * 1024 * 1024;

const RULES = [
  checkShape,
  checkSystemMessages,
  checkTools,
  checkOutputFormat,
  checkPairing,
  checkFallbacks,
  checkAsyncTools,
  checkPendingCalls,
  checkResults,
  checkBlankText,
  checkSurrogates,
  checkImages,
  checkDocuments,
  checkCitations,
  checkCaching,
  checkModel,
];

/**
 * Lists the reasons why the Messages API would reject a request body, each as `path: reason`. The
 * list is empty if the body breaks no known rule. It never throws.
 *
 * @example
 * ```ts
 * expect(checkRequest({ model, max_tokens: 1024, tools: host.tools(), messages })).toEqual([]);
 * ```
 */
export function checkRequest(body: unknown): string[] {
  try {
    // The API sees the JSON, in which `undefined` is gone and `toJSON` has run.
    const text = JSON.stringify(body) ?? 'null';
    const bytes = Buffer.byteLength(text);
    if (bytes > MAX_REQUEST_BYTES) return [`body: ${bytes} bytes is over the limit of 32 MB`];
    const received: unknown = JSON.parse(text);
    if (!isRecord(received)) return ['body: must be an object'];
    const request = requestParts(received);
    return RULES.flatMap((rule) => [...rule(request)]);
  } catch {
    return ['body: is not JSON that can be sent; look for a cycle, a bigint or extreme nesting'];
  }
}
