import { Content, ToolError } from '../../../index';
import { canonicalJson, inspectImage, isRecord, parseJson } from '../../../core';
import type { JsonObject } from '../../../core';
import { decoderFor } from '../../../internal';
import type { McpResult } from './types';

const TEXT_TYPE = /^text\/|[/+](json|xml)\b/;
// The official servers answer with this error when a tool that has run misses its own outputSchema.
const OUTPUT_REFUSED = /^(MCP error -?\d+: )?Output validation error/;

/** What Claude is told when only the result of a call was refused, so that it does not write twice. */
export const RAN_BUT_UNREADABLE =
  "The tool ran, but its result does not fit the server's own output schema and was lost. Do not call it again to get the result.";

/** A server's result as a tool's return value. Throws a `ToolError` if it is an error result. */
export function returnValueOf({ content, structuredContent, isError }: McpResult): unknown {
  const parts = (content ?? []).filter(isRecord).map(partOf);
  if (structuredContent !== undefined && !repeats(parts, structuredContent)) {
    // As a value rather than text, it stays valid JSON if the cap cuts it.
    if (parts.length === 0 && !isError) return structuredContent;
    parts.push(JSON.stringify(structuredContent));
  }
  if (isError) {
    if (isText(parts[0]) && OUTPUT_REFUSED.test(parts[0])) throw new ToolError(RAN_BUT_UNREADABLE);
    // The server wrote this for the model, so `maskErrors` does not hide it.
    throw new ToolError(parts.map((part) => (isText(part) ? part : '[file]')).join('\n'));
  }
  if (parts.length <= 1) return parts[0] === '' ? undefined : parts[0];
  return parts.map((part) => (isText(part) ? Content.text(part) : part));
}

function partOf(block: JsonObject): string | Content {
  const { _meta, annotations: _annotations, icons: _icons, ...fields } = block;
  const { type, text, data, resource } = fields;
  if (type === 'text' && isText(text)) return text;
  if ((type === 'image' || type === 'audio') && isText(data)) return fileOf(data, block.mimeType);
  if (type === 'resource' && isRecord(resource)) {
    const uri = String(resource.uri);
    if (isText(resource.text)) return `${uri}\n${resource.text}`;
    if (isText(resource.blob)) return fileOf(resource.blob, resource.mimeType, uri);
  }
  // A resource link, or a kind of block that is newer than this code.
  return JSON.stringify(fields);
}

/** A file that Claude cannot take becomes a note, so that the rest of the result still arrives. */
function fileOf(base64: string, mimeType: unknown, uri?: string): string | Content {
  const bytes = Buffer.from(base64, 'base64');
  const type = isText(mimeType) ? mimeType : 'unknown type';
  if (inspectImage(bytes)) return Content.image(bytes);
  if (bytes.toString('latin1', 0, 5) === '%PDF-') return Content.pdf(bytes, { title: uri });
  const decoder = TEXT_TYPE.test(type) && decoderFor(type);
  if (decoder) return `${uri ?? type}\n${decoder.decode(bytes)}`;
  return `[${uri ?? 'A file'} (${type}, ${bytes.length} bytes) was left out: Claude cannot read this type]`;
}

/** Servers usually send structured content as text too, and wrap a bare value in `result`. */
function repeats(parts: (string | Content)[], structured: unknown): boolean {
  const json = canonicalJson(structured);
  return parts.filter(isText).some((part) => {
    const value = parseJson(part) ?? part;
    return [value, { result: value }, { result: part }].some((one) => canonicalJson(one) === json);
  });
}

function isText(value: unknown): value is string {
  return typeof value === 'string';
}
