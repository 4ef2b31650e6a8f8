import { DEFAULT_CONTEXT, Withholding } from '../policy';
import type { PolicyCache } from '../policy';
import { filterJsonIn, mayHoldJson } from '../text';
import type { Draft, JsonSettings } from './draft';
import type { Room } from './room';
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
): string | undefined | Promise<string | undefined> {
  const { maxChars, returns } = settings;
  const withholding = new Withholding(policies, settings.toolName, settings.onWithheld);
  const filterText = (text: string): string =>
    mayHoldJson(text) ? filteredText(text, policies, settings) : text;
  const draft: Draft = {
    settings,
    policies,
    withholding,
    filterText,
    unvisited: new Map(),
    canStringify: true,
  };
  const room: Room = { maxChars, chars: maxChars, isOver: false };
  const walk = new Walk(draft, room);
  const data = walk.value(
    value,
    returns ? { ...DEFAULT_CONTEXT, allowList: returns } : DEFAULT_CONTEXT,
  );
  const write = (): string | undefined => {
    if (!room.isOver && !draft.canStringify) {
      const text = writeWhole(data, maxChars);
      if (text !== undefined && text.length <= maxChars) return text;
    } else if (!room.isOver) {
      const text = JSON.stringify(data) as string | undefined;
      // `\ud` may be a lone surrogate, which the API refuses.
      if (text === undefined || (text.length <= maxChars && !text.includes('\\ud'))) return text;
    }
    return writeWithinCap(data, draft);
  };
  return walk.settle()?.then(write) ?? write();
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
