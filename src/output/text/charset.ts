import { MIMEType, TextDecoder } from 'node:util';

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
