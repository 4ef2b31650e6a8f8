import type { APIError } from '@anthropic-ai/sdk';
import { userMessage } from 'toolhost';
import { failureOf } from '../../../src/run/recovery/failure';
import { overflowOf } from '../../../src/run/requests/overflow';
import { OVERSIZE_BYTES, type Api } from '../api';
import { must, type Check } from '../check';

const TAKEN = 'the API took the request';
// A PNG's signature and header, and then no pixels.
const CUT_OFF_PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJ';

/** Requires a 400 that recovery would try to mend. If it names places, one must be at or inside `place`. */
export function mustBlameHistory(error: APIError | undefined, place: number[]): void {
  must(error, TAKEN);
  const { status, isElsewhere, paths } = failureOf(error)!;
  must(status === 400 && !isElsewhere, `recovery would give up at: ${error.message}`);
  const isRight = (path: number[]) => place.every((step, at) => (path[at] ?? step) === step);
  must(
    paths.length === 0 || paths.some(isRight),
    `recovery would blame another block: ${error.message}`,
  );
}

function imageCheck(name: string, what: string, source: object): Check {
  return {
    name,
    fact: `${what} is a 400 that recovery lays on the history, and on no other block`,
    expectsRefusal: true,
    async run(api) {
      const content = [
        { type: 'text', text: 'What is this?' },
        { type: 'image', source },
      ];
      const earlier = [userMessage('Hello.'), { role: 'assistant', content: 'Hello.' }];
      const messages = [...earlier, { role: 'user', content }];
      mustBlameHistory(await api.refusalOf({ max_tokens: 64, messages }), [2, 1]);
    },
  };
}

/** The API's error for a message of this size, which has a token for every two bytes. */
async function refusalOfSize(api: Api, bytes: number): Promise<APIError> {
  const messages = [userMessage('7 x '.repeat(bytes / 4))];
  const error = await api.refusalOf({ max_tokens: 64, messages });
  must(error, TAKEN);
  return error;
}

export const ERRORS: Check[] = [
  imageCheck('error-image', 'A damaged image', {
    type: 'base64',
    media_type: 'image/png',
    data: CUT_OFF_PNG,
  }),
  imageCheck('error-url', 'An image at a dead link', {
    type: 'url',
    url: 'https://toolhost.invalid/missing.png',
  }),
  {
    name: 'error-container',
    fact: 'A container that does not exist is an error after which recovery asks without it',
    expectsRefusal: true,
    async run(api) {
      const error = await api
        .refusalOf({
          max_tokens: 64,
          container: 'container_011CZZZZZZZZZZZZZZZZZZZZ',
          tools: [{ type: 'code_execution_20250825', name: 'code_execution' }],
          messages: [userMessage('Hello.')],
        })
        .catch((thrown: APIError) => (thrown.status === 500 ? thrown : Promise.reject(thrown)));
      if (error?.status !== 500) mustBlameHistory(error, []);
    },
  },
  {
    name: 'error-parameter',
    fact: 'A wrong parameter is a 400 that recovery does not lay on the history',
    expectsRefusal: true,
    async run(api) {
      const error = await api.refusalOf({ max_tokens: -1, messages: [userMessage('Hello.')] });
      must(error, TAKEN);
      must(failureOf(error)!.isElsewhere, `recovery would try to mend: ${error.message}`);
    },
  },
  {
    name: 'error-tokens',
    fact: 'Too many tokens is an error from which recovery reads how many would fit',
    expectsRefusal: true,
    async run(api) {
      const error = await refusalOfSize(api, OVERSIZE_BYTES);
      must(overflowOf(error)?.share, `recovery reads no limit in: ${error.message}`);
    },
  },
  {
    name: 'error-bytes',
    fact: 'A request over 32 MB is a 413',
    expectsRefusal: true,
    async run(api) {
      const error = await refusalOfSize(api, 34_000_000);
      must(overflowOf(error)?.isBytes, `the error is: ${error.message}`);
    },
  },
];
