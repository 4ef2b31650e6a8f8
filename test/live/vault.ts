import { Tool } from 'toolhost';

/** What the tools return. No prompt holds it, so a reply that does has read a result. */
export const CODE = 'PLUM-4821';

export const ASK_FOR_CODE = 'Get the door code with the tool, and tell me what it is.';

/** The smallest source of tools. */
export class Vault {
  @Tool({ description: 'Gives the door code.', readOnly: true })
  getCode() {
    return CODE;
  }
}

/** Text of at least this many tokens. */
export function filler(tokens: number): string {
  return Array.from({ length: tokens / 5 }, (_, at) => `Shelf ${at} is empty.`).join(' ');
}
