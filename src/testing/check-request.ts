import { isRecord } from '../core';
import { requestParts } from './request-parts';
import { checkAsyncTools } from './rules/async-tools';
import { checkCaching } from './rules/caching';
import { checkCitations, checkDocuments, checkImages, checkUrls } from './rules/media';
import { checkModel } from './rules/model';
import { checkFallbacks, checkPairing } from './rules/pairing';
import { checkPendingCalls } from './rules/pending-calls';
import { checkSize } from './rules/platform';
import { checkResults } from './rules/results';
import { checkOutputFormat } from './rules/schemas/input-schema';
import { checkShape, checkSystemMessages } from './rules/shape';
import { checkBlankText, checkSurrogates } from './rules/text';
import { checkReferences, checkTools } from './rules/tools';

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
  checkReferences,
  checkBlankText,
  checkSurrogates,
  checkImages,
  checkUrls,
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
    const tooLarge = checkSize(isRecord(body) ? body : {}, Buffer.byteLength(text));
    if (tooLarge) return [tooLarge];
    const received: unknown = JSON.parse(text);
    if (!isRecord(received)) return ['body: must be an object'];
    const request = requestParts(received);
    return RULES.flatMap((rule) => [...rule(request)]);
  } catch {
    return ['body: is not JSON that can be sent; look for a cycle, a bigint or extreme nesting'];
  }
}
