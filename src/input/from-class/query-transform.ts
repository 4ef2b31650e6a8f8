import { isThenable } from '../../core';
import type { Transformer } from '../../metadata';
import { DeclarationError } from '../declaration-error';
import type { TypeNode } from '../types/type-node';

type Probe = [typed: unknown, texts: string[]];

/**
 * Throws for a `@Transform` that was written for query strings: one that makes a value out of its
 * text, but flips or refuses the same value when it comes well typed, as Claude sends it.
 */
export function refuseQueryTransform(name: string, node: TypeNode, transform: Transformer): void {
  const outcome = (value: unknown): string | undefined => {
    try {
      const result = transform(structuredClone(value), { [name]: value });
      if (!isThenable(result)) return JSON.stringify(result);
      // Left alone, a rejection would end the process.
      result.then(undefined, () => undefined);
      return undefined;
    } catch {
      return undefined;
    }
  };
  for (const [typed, texts] of probesFor(node)) {
    const expected = JSON.stringify(typed);
    // `split(',')` leaves numbers as text, for `@Type` to convert.
    const wanted: unknown[] = [
      expected,
      ...(Array.isArray(typed) ? [JSON.stringify(typed.map(String))] : []),
    ];
    if (!wanted.includes(outcome(typed)) && texts.some((text) => wanted.includes(outcome(text)))) {
      throw new DeclarationError(
        `its @Transform expects query-string text, and would change or refuse ${expected}`,
        "Let typed values through: typeof value === 'string' ? … : value",
      );
    }
  }
}

function probesFor(node: TypeNode): Probe[] {
  switch (node.kind) {
    case 'boolean':
      return [
        [true, ['true', '1', 'yes', 'on']],
        [false, ['false', '0', 'no', 'off']],
      ];
    case 'number':
    case 'integer':
      return [[1, ['1']]];
    case 'array': {
      // A transform may rightly fail on items of the wrong type, so it is given none.
      if (!['string', 'number', 'integer'].includes(node.items.kind)) return [[[], ['[]']]];
      const items = node.items.kind === 'string' ? ['1', '2'] : [1, 2];
      return [
        [items, [...[',', ';', '|', ' '].map((gap) => items.join(gap)), JSON.stringify(items)]],
      ];
    }
    case 'record':
    case 'object':
    case 'union':
      return [[{}, ['{}']]];
    default:
      return [];
  }
}
