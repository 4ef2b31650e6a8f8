import { andThen } from '../../core';
import type { Awaitable } from '../../core';
import { DEFAULT_CONTEXT, Withholding } from '../policy';
import type { PolicyCache } from '../policy';
import { filterJsonIn, mayHoldJson } from '../text';
import type { Draft, JsonSettings } from './draft';
import { Walk } from './walk';
import { writeWhole } from './write-whole';
import { writeWithinCap } from './write';

/**
 * A value as JSON within the cap, or undefined if JSON has no form for it. The walk turns the value
 * into plain data, and that is then written. It is a promise only if the walk met one.
 */
export function toJson(
  value: unknown,
  policies: PolicyCache,
  settings: JsonSettings,
): Awaitable<string | undefined> {
  const { maxChars, returns } = settings;
  const withholding = new Withholding(policies, settings.toolName, settings.onWithheld);
  const filterText = (text: string): string =>
    mayHoldJson(text) ? filteredText(text, policies, settings) : text;
  const room = { maxChars, chars: maxChars, isOver: false };
  const draft: Draft = { settings, policies, withholding, filterText, canStringify: true };
  const context = returns ? { ...DEFAULT_CONTEXT, allowList: returns } : DEFAULT_CONTEXT;
  return andThen(new Walk(draft, room).convert(value, context), (data) => {
    if (!room.isOver) {
      const text = draft.canStringify ? stringified(data, maxChars) : writeWhole(data, maxChars);
      if (text === undefined || text.length <= maxChars) return text;
    }
    settings.onCut?.();
    return writeWithinCap(data, Math.min(maxChars, settings.cutChars ?? maxChars));
  });
}

function stringified(data: unknown, maxChars: number): string | undefined {
  const text = JSON.stringify(data) as string | undefined;
  // `\ud` may be a lone surrogate, which the API refuses.
  return text?.includes('\\ud') ? writeWhole(data, maxChars) : text;
}

// Without `returns`, parsed JSON runs none of the app's code, so there is nothing to wait for.
function filteredText(text: string, policies: PolicyCache, settings: JsonSettings): string {
  return filterJsonIn(text, {
    maxChars: Infinity,
    shownChars: settings.maxChars,
    hasReturns: false,
    write: (value, maxChars) =>
      toJson(value, policies, { ...settings, returns: undefined, maxChars }) as string,
  }) as string;
}
