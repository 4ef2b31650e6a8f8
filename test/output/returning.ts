import { Tool, ToolHost, type HostOptions, type ToolOptions, type ToolResult } from 'toolhost';
import { callTool } from 'toolhost/testing';
import { deepFreeze } from '../support/deep-freeze';

export type Options = Pick<ToolOptions, 'returns'> & HostOptions;

/** A host with one tool, `get`, that does `work`. */
export function hostDoing(work: () => unknown, { returns, ...options }: Options = {}) {
  class Tools {
    @Tool({ description: 'Gets a value.', ...(returns && { returns }) })
    get() {
      return work();
    }
  }
  return new ToolHost([new Tools()], options);
}

/** The `tool_result` of a tool that returns `value`, deep-frozen. */
export function resultOf(value: unknown, options?: Options) {
  return callTool(
    hostDoing(() => deepFreeze(value), options),
    'get',
  );
}

/** The text of a result that is no error. */
export function textIn(result: ToolResult) {
  expect(result).toMatchObject({ is_error: false, content: expect.any(String) });
  return result.content as string;
}

export async function textOf(value: unknown, options?: Options) {
  return textIn(await resultOf(value, options));
}

export async function jsonOf(value: unknown, options?: Options) {
  return JSON.parse(await textOf(value, options));
}

/** An instance of a class, with these values. */
export function make<T extends object>(type: new () => T, values: Partial<T> = {}) {
  return Object.assign(new type(), values);
}

/** The number in a note such as "[1,200 more items left out]". */
export function countIn(note: string, noun: string) {
  const match = new RegExp(`\\[([\\d,]+) more ${noun}s? left out\\]$`).exec(note);
  if (!match) throw new Error(`No count of ${noun}s in: ${note}`);
  return Number(match[1]!.replaceAll(',', ''));
}
