import type { Ports } from './ports';

/** The options of the loop that have a default. */
type Defaulted = Required<Pick<Ports, 'cache' | 'compact' | 'maxTurns'>> & { refresh: boolean };

/** Fills in the defaults, which are the same for `run`, `resume`, `Conversations` and Temporal. */
export function withDefaults(options: Partial<Defaulted>): Defaulted {
  const { cache = true, compact = true, refresh = true, maxTurns = 20 } = options;
  return { cache, compact, refresh, maxTurns };
}
