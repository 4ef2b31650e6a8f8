import { isObject } from '../../core';
import { RawJson } from './draft';
import { Slot } from './slots';
import { quoted } from './text';

/**
 * The data of a walk that left nothing out, as JSON. It saves measuring a result that fits. Undefined
 * if JSON has no form for the data. What is longer than `maxChars` may lack the end of a text.
 */
export function writeWhole(data: unknown, maxChars: number): string | undefined {
  if (data instanceof RawJson) return data.text;
  if (data instanceof Slot) return writeWhole(data.data, maxChars);
  if (typeof data === 'string')
    return quoted(data.length > maxChars ? data.slice(0, maxChars) : data);
  if (!isObject(data)) return JSON.stringify(data);
  let text = '';
  if (Array.isArray(data)) {
    for (let at = 0; at < data.length; at++)
      text += (at > 0 ? ',' : '') + (writeWhole(data[at], maxChars) ?? 'null');
    return `[${text}]`;
  }
  for (const [name, value] of data instanceof Map ? data : Object.entries(data)) {
    const json = writeWhole(value, maxChars);
    if (json !== undefined) text += `${text === '' ? '' : ','}${quoted(name as string)}:${json}`;
  }
  return `{${text}}`;
}
