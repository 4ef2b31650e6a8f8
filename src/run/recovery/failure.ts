import { isRecord, messageOf } from '../../core';
import type { JsonObject } from '../../core';

/** An error that the API answered a request with. */
export interface Failure {
  status: number;
  /** The places that it names, each as the indexes of a message, a block and a block inside that. */
  paths: number[][];
  /** It names a cause that no change to the history would remove. */
  isElsewhere: boolean;
}

const PATH = /\bmessages\.(\d+)(?:\.content\.(\d+)(?:(?:\.tool_result)?\.content\.(\d+))?)?/g;
// The API opens its message with the path of the parameter at fault.
const OTHER_PARAMETER = /^(?:400 )?(?!messages\b|container\b)[a-z_]+(?:\.[^\s:]+)?: /;
const ACCOUNT = /credit balance|usage limits|error_code: \w*(?:spend_limit|billing|cmek|on_hold)/i;

/** What an error says, if it is the API's answer. An abort or a broken connection is not. */
export function failureOf(error: unknown): Failure | undefined {
  if (!isRecord(error) || typeof error.status !== 'number') return undefined;
  const text = messageOf(error);
  const body = (error.error as { error?: { details?: JsonObject } } | undefined)?.error;
  const listed = body?.details?.paths;
  const named = [...(Array.isArray(listed) ? listed.join(' ') : text).matchAll(PATH)];
  const paths = named.map((match) => match.slice(1).filter(Boolean).map(Number));
  const isElsewhere = paths.length === 0 && (OTHER_PARAMETER.test(text) || ACCOUNT.test(text));
  return { status: error.status, paths, isElsewhere };
}
