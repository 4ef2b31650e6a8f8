import { clip, looseName } from '../core';

const MAX_SUGGESTIONS = 5;

/** Tells Claude that a tool is not there, and which of `names` are nearest to it. */
export function unknownToolMessage(name: string, names: readonly string[]): string {
  const wanted = letterPairs(clip(name));
  const nearest = names
    .map((candidate) => ({ candidate, score: likeness(wanted, letterPairs(candidate)) }))
    .sort((a, b) => b.score - a.score)
    .slice(0, MAX_SUGGESTIONS)
    .map(({ candidate }) => candidate);
  const advice = nearest.length > 0 ? `Nearest: ${nearest.join(', ')}.` : 'No tool is available.';
  return `No tool is named "${clip(name)}". ${advice}`;
}

function letterPairs(name: string): Set<string> {
  const letters = ` ${looseName(name)} `;
  return new Set(Array.from({ length: letters.length - 1 }, (_, at) => letters.slice(at, at + 2)));
}

function likeness(a: Set<string>, b: Set<string>): number {
  return [...a].filter((pair) => b.has(pair)).length / (a.size + b.size);
}
