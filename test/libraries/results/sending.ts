import { callTool } from 'toolhost/testing';
import { hostDoing, textIn } from '../../output/returning';
import type { Options } from '../../output/returning';

/** The text that Claude gets for a value. It is not frozen, since ORMs keep state on their records. */
export async function textOf(value: unknown, options?: Options) {
  return textIn(
    await callTool(
      hostDoing(() => value, options),
      'get',
    ),
  );
}

export async function jsonOf(value: unknown, options?: Options) {
  return JSON.parse(await textOf(value, options));
}

/** A page that copies its items under a key that it does not have. */
export class Page {
  constructor(private readonly items: any[]) {}

  toJSON() {
    return { data: this.items.map((item) => item?.toJSON?.() ?? item) };
  }
}

/** In the settings of each database connection and HTTP client. */
export const CREDENTIAL = 'planted-credential';
