import type { JsonObject } from '../../core';

const MB = 1024 * 1024;

/** The limits that differ between the platforms that serve Claude. */
export interface Platform {
  name: string;
  requestMb: number;
  imageChars: number;
  takesUrls: boolean;
}

const ANTHROPIC = { name: 'the API', requestMb: 32, imageChars: 10 * MB, takesUrls: true };
const VERTEX = { name: 'Vertex', requestMb: 30, imageChars: 5 * MB, takesUrls: true };
const BEDROCK = { name: 'Bedrock', requestMb: 20, imageChars: 5 * MB, takesUrls: false };

/** The platform that a model's id shows: `anthropic.claude-…` is Bedrock's, and `claude-…@…` Vertex's. */
export function platformOf({ model }: JsonObject): Platform {
  if (typeof model !== 'string') return ANTHROPIC;
  if (model.includes('anthropic.claude-')) return BEDROCK;
  return /^claude-.*@/.test(model) ? VERTEX : ANTHROPIC;
}

/** Why a body of this many bytes gets a 413, if it does. */
export function checkSize(body: JsonObject, bytes: number): string | undefined {
  const { requestMb } = platformOf(body);
  return bytes > requestMb * MB
    ? `body: ${bytes} bytes is over the limit of ${requestMb} MB`
    : undefined;
}
