import { isProgrammatic, MASKED } from '../../core';
import { activeGroups } from '../../output';
import type { ResultSettings } from '../../output';
import type { Attempt } from '../attempt';
import { reporterOfHeldErrors } from './hidden-errors';

/** What the host, the tool and the caller ask of this call's result. */
export function resultSettings(attempt: Attempt): ResultSettings {
  const { settings, tool, block, hooks, lifetime } = attempt;
  return {
    maxChars: attempt.maxResultChars,
    toolName: block.name,
    returns: tool?.options.returns,
    groups: () => activeGroups(settings.options, hooks.context, tool?.resultGroups?.()),
    textOnly: isProgrammatic(block),
    isParsed: tool?.hasParsedResults,
    maskErrors: settings.options.maskErrors,
    onHeldError: reporterOfHeldErrors(attempt),
    signal: () => lifetime.signal(),
  };
}

/**
 * An error's text or a deferred call's note, without what the JSON in it must not show, since it may
 * quote a row or a response's body. `returns` describes a finished call's value, so it does not apply.
 */
export async function filteredMessage(attempt: Attempt, text: string): Promise<string> {
  const settings = { ...resultSettings(attempt), returns: undefined, maxChars: Infinity };
  try {
    return await attempt.settings.serialiser.filteredText(text, settings);
  } catch {
    return MASKED;
  }
}
