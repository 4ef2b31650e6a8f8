import { isRecord, withoutUndefined } from '../../core';
import type { JsonObject } from '../../core';
import { checkedContext, readJson } from '../json-argument';
import { UsageError } from '../usage-error';

/** What only `toolhost eval` takes. */
export interface EvalArguments {
  /** The JSON of the cases file. `evaluate` checks its shape. */
  cases: unknown;
  /** `--params`, with `--model` in it. */
  params: JsonObject;
  repeat: number;
  cassette: string | undefined;
}

type Values = Partial<Record<'model' | 'params' | 'repeat' | 'cassette', string>>;

/** Reads the cases file and the options of `eval`. Throws a `UsageError` if one is invalid. */
export async function readEvalArguments(file: string, values: Values): Promise<EvalArguments> {
  const { model, repeat = '1', cassette } = values;
  if (!/^[1-9]\d{0,3}$/.test(repeat))
    throw new UsageError('--repeat takes a whole number from 1 to 9999.');
  if (cassette !== undefined && /(?:^|[\\/])$/.test(cassette))
    throw new UsageError('--cassette takes the name of a file.');
  const params = await readJson(values.params ?? '{}', '--params');
  if (!isRecord(params) || 'messages' in params)
    throw new UsageError("--params takes an object of the API's parameters, without messages.");
  if (params.tools !== undefined && !(Array.isArray(params.tools) && params.tools.every(isRecord)))
    throw new UsageError('The tools in --params must be a list of definitions.');

  const cases = await readJson(file === '-' ? file : `@${file}`, 'The cases file');
  // A rounded id would name another user or another order.
  if (Array.isArray(cases)) cases.forEach((one, at) => checkedContext(one, `Case ${at + 1}`));
  return {
    cases,
    params: { ...params, ...withoutUndefined({ model }) },
    repeat: Number(repeat),
    cassette,
  };
}
