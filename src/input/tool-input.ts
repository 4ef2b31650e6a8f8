import type { Awaitable, JsonObject } from '../core';
import { conform } from './conform';
import type { Reading } from './reading';
import type { Shape } from './shape';

/** How one tool's input is shown to Claude, and read. */
export interface ToolInput {
  schema: JsonObject;
  /** Fills `reading` from what Claude sent. `target` is the instance to fill, for a class tool. */
  read(sent: unknown, reading: Reading, target?: object): Awaitable<unknown>;
  /** Checks an example without waiting, and without calling the app's services. */
  checkExample(example: unknown, reading: Reading): void;
}

/** Applies the limits and the first pass. False if not even an object came of it. */
export function conformInput(shape: Shape, sent: unknown, reading: Reading): boolean {
  // A call with no arguments may come with no input at all.
  const isNothing =
    sent === undefined || ((sent === null || sent === '') && reading.repair('dropped_empty'));
  const input = isNothing ? {} : sent;
  const json = reading.withinLimits(input) ? conform(shape, input, reading) : undefined;
  if (json) reading.json = json as JsonObject;
  return Boolean(json);
}
