import { blocksOf } from '../../core';
import type { Block } from '../../core';

/** A block as plain text. A file is only named. */
export function textOf(block: Block): string {
  const { type, text, content, name, input } = block as Block & Record<string, unknown>;
  if (typeof text === 'string') return text;
  if (type.endsWith('tool_use')) return `[Call of ${String(name)}: ${JSON.stringify(input)}]`;
  if (typeof content !== 'string' && !Array.isArray(content)) return `[${type} left out]`;
  return blocksOf({ content }).map(textOf).join('\n');
}
