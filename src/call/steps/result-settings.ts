import { isProgrammatic, MASKED, MAX_WHOLE_CHARS } from '../../core';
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

/** The same for a method's value, which is cut only if it can be neither kept nor handed to code. */
export function valueSettings(attempt: Attempt): ResultSettings {
  const { hooks, maxResultChars: cap } = attempt;
  const settings = resultSettings(attempt);
  if (settings.textOnly ? !hooks.sparesCodeResults : !hooks.keep) return settings;
  settings.maxChars = Math.max(cap, MAX_WHOLE_CHARS);
  if (!settings.textOnly) settings.cutChars = cap;
  return settings;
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
