import { clip, hasHiddenMessage, isApiError, messageOf, warn } from '../../../core';
import type { HostRuntime } from '../../../internal';
import { errorWithoutSecrets } from '../client';

const MAX_MESSAGE_CHARS = 2000;

/**
 * What the history may hold of an error: what Claude would get of a tool's error by default. If its
 * message is withheld, a warning has it.
 */
export function storableMessage(runtime: HostRuntime, error: unknown): string {
  if (hasHiddenMessage(error)) {
    const message = "Not all of an error was stored in the workflow's history.";
    warn(runtime.options, 'ERROR_HIDDEN', message, error);
  }
  return clip(errorWithoutSecrets(error, runtime.serialiser), MAX_MESSAGE_CHARS);
}

/** The same for a request that failed. The API's own words are kept, since the loop reads them. */
export function storableRequestMessage(runtime: HostRuntime, error: unknown): string {
  return isApiError(error)
    ? clip(messageOf(error), MAX_MESSAGE_CHARS)
    : storableMessage(runtime, error);
}
