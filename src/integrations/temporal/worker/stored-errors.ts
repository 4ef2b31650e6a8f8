import { clip, hasHiddenMessage, isApiError, messageOf } from '../../../core';
import { logError } from '../../../internal';
import { errorWithoutSecrets } from '../client';

const MAX_MESSAGE_CHARS = 2000;

/**
 * What the history may hold of an error: what Claude would get of a tool's error by default. If its
 * message is withheld, the worker's log gets it.
 */
export function storableMessage(error: unknown): string {
  if (hasHiddenMessage(error)) {
    logError("Not all of an error was stored in the workflow's history.", error);
  }
  return clip(errorWithoutSecrets(error), MAX_MESSAGE_CHARS);
}

/** The same for a request that failed. The API's own words are kept, since the loop reads them. */
export function storableRequestMessage(error: unknown): string {
  return isApiError(error) ? clip(messageOf(error), MAX_MESSAGE_CHARS) : storableMessage(error);
}
