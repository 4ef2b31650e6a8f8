import { MIMEType, TextDecoder } from 'node:util';

/** Matches a content type that says its body is JSON. */
export const JSON_TYPE = /^[^;]*[/+]json\s*(;|$)/i;

/** The decoder for a body's declared charset, or for UTF-8 if it declares none. Undefined if it is not known. */
export function decoderFor(contentType: string | undefined): TextDecoder | undefined {
  try {
    return new TextDecoder(
      new MIMEType(contentType || 'text/plain').params.get('charset') ?? 'utf-8',
    );
  } catch {
    return undefined;
  }
}
