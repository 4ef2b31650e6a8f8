import assert from 'node:assert/strict';
import { toolUse } from 'toolhost/testing';
import { BAD_ORDERS, BAD_SEARCHES } from '../bad-inputs';
import { verdict, whole } from '../report';
import type { Section, Table } from '../report';
import { sdkRunner, sdkTool } from '../sides/sdk';
import type { Call, Side } from '../sides/side';
import { hostOf, toolhost } from '../sides/toolhost';
import { once } from '../timing';
import { listTool, orderTool, searchTool } from '../tools';
import type { BenchTool } from '../tools';

const search = searchTool('search');

const bytesOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

function row(title: string, ours: number, theirs: number): string[] {
  return [title, whole(ours), whole(theirs), verdict('no more', ours <= theirs)];
}

function schemaRow(title: string, tool: BenchTool): string[] {
  const { input_schema: theirs } = sdkTool(tool) as { input_schema?: object };
  return row(`Schema: ${title}`, bytesOf(hostOf([tool]).tools()[0]!.input_schema), bytesOf(theirs));
}

async function errorRow(title: string, tool: BenchTool, calls: Call[]): Promise<string[]> {
  const sizesOn = async (side: Side): Promise<number[]> => {
    const sizes: number[] = [];
    for (const call of calls) {
      const result = await once(side.dispatch([tool], [call]));
      assert(result.is_error, `${side.name} gives no error for ${title}`);
      sizes.push(bytesOf(result.content));
    }
    return sizes;
  };
  const [ours, theirs] = [await sizesOn(toolhost), await sizesOn(sdkRunner)];
  // Of several calls the one that suits us least, so that a sum cannot hide it.
  const ratios = ours.map((size, at) => size / theirs[at]!);
  const worst = ratios.indexOf(Math.max(...ratios));
  return row(`Error: ${title}`, ours[worst]!, theirs[worst]!);
}

async function sizes(): Promise<Table> {
  const callsOf = ({ name }: BenchTool, inputs: Record<string, object>): Call[] =>
    Object.values(inputs).map((input) => toolUse(name, input));
  const failing = {
    ...listTool(0),
    method: () => Promise.reject(new Error('The shop is closed.')),
  };
  return [
    ['Bytes of', 'toolhost', 'SDK runner', 'Target'],
    schemaRow('3 flat parameters', search),
    schemaRow('nested items', orderTool),
    schemaRow('no parameters', failing),
    await errorRow('bad flat input', search, callsOf(search, BAD_SEARCHES)),
    await errorRow('bad nested input', orderTool, callsOf(orderTool, BAD_ORDERS)),
    await errorRow('the method throws', failing, [toolUse(failing.name)]),
    await errorRow('an unknown tool', orderTool, [toolUse('placeOrder')]),
  ];
}

/** The size of what Claude must read, which is paid for in tokens. */
export const bytes: Section = {
  title: 'Bytes',
  async check() {
    await sizes();
  },
  measure: async () => [await sizes()],
};
