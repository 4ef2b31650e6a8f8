import { isSameJson, editNote } from '../../core';
import type { JsonObject, Review } from '../../core';
import type { Attempt } from '../attempt';
import { resultSettings } from '../steps/result-settings';

/** Whether an approver gave the call another input than the one that Claude asked for. */
export function isEdited({ block }: Attempt, { decision, reviewedInput }: Review): boolean {
  if (!decision?.approved || !decision.input) return false;
  return !isSameJson(decision.input, reviewedInput ?? block.input);
}

/** Tells Claude the input that ran. It is written as a result is, since an approver may add a secret. */
export async function noteOfEdit(attempt: Attempt, input: JsonObject): Promise<string> {
  const settings = { ...resultSettings({ ...attempt, tool: undefined }), isParsed: true };
  try {
    return editNote((await attempt.settings.serialiser.content(input, settings)) as string);
  } catch {
    // The app's `resultGroups` failed, which must not cost the call its result.
    return editNote('values that cannot be shown');
  }
}
