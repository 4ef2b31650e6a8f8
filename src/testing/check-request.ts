import { isRecord } from '../core';
import { checkCaching } from './rules/caching';
import { checkImages } from './rules/media';
import { checkModel } from './rules/model';
import { checkPairing } from './rules/pairing';
import { checkPendingCalls } from './rules/pending-calls';
import { checkResults } from './rules/results';
import { checkShape } from './rules/shape';
import { checkBlankText, checkSurrogates } from './rules/text';
import { checkTools } from './rules/tools';

/** The largest body that the API takes. A larger one gets a 413, not a 400. */
export const MAX_REQUEST_BYTES = 32 * 1024 * 1024;

const RULES = [
  checkShape,
  checkTools,
  checkPairing,
  checkPendingCalls,
  checkResults,
  checkBlankText,
  checkSurrogates,
  checkImages,
  checkCaching,
  checkModel,
];

/**
 * Why the Messages API would refuse this request body: one `path: reason` for each problem, and
 * none if it breaks no known rule. It never throws, whatever it is given.
 */
export function checkRequest(body: unknown): string[] {
  try {
    // The API sees the JSON, in which `undefined` is gone and `toJSON` has run.
    const text = JSON.stringify(body) ?? 'null';
    const bytes = Buffer.byteLength(text);
    if (bytes > MAX_REQUEST_BYTES) return [`body: ${bytes} bytes is over the limit of 32 MB`];
    const sent: unknown = JSON.parse(text);
    if (!isRecord(sent)) return ['body: must be an object'];
    return RULES.flatMap((rule) => Array.from(rule(sent)));
  } catch {
    return ['body: is not JSON that can be sent; look for a cycle, a bigint or extreme nesting'];
  }
}
