// Generates DTOs and inputs, gives each input to toolhost and to Nest's ValidationPipe, and prints
// where they disagree. Usage: node main.mjs <seed> <number of DTOs>
import 'reflect-metadata';
import { inspect, isDeepStrictEqual } from 'node:util';
import { ValidationPipe } from '@nestjs/common';
import { PartialType } from '@nestjs/mapped-types';
import { IsOptional } from 'class-validator';
import fc from 'fast-check';
import toolhost from '../../../../dist/src/index.js';
import { JUNK, NESTINGS, STYLES } from './field-styles.mjs';

const INPUTS_PER_DTO = 12;
const [seed, count] = process.argv.slice(2).map(Number);
const numbers = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: count * 1000 });
const random = (below) => numbers.pop() % below;
const pick = (list) => list[random(list.length)];
const used = new Set();

function generate(depth) {
  const fields = Array.from({ length: 1 + random(4) }, (_, at) => {
    const field = { key: `f${at}`, isOptional: random(2) === 0 };
    if (depth === 2 || random(4) > 0) {
      const name = pick(Object.keys(STYLES));
      return { ...field, ...STYLES[name], name, decorators: STYLES[name].decorators() };
    }
    const [name, inner] = [pick(Object.keys(NESTINGS)), generate(depth + 1)];
    return { ...field, ...NESTINGS[name](inner.Class), name, inner };
  });
  class Dto {
    constructor() {
      for (const { key, initial } of fields) if (initial) this[key] = initial;
    }
  }
  for (const { key, name, reflected, decorators, isOptional, hasNoRule } of fields) {
    used.add(name);
    Reflect.defineMetadata('design:type', reflected, Dto.prototype, key);
    if (isOptional && !hasNoRule) IsOptional()(Dto.prototype, key);
    for (const decorate of decorators) decorate(Dto.prototype, key);
  }
  // PartialType copies only what class-validator and class-transformer know.
  const isCopyable = fields.every(({ name }) => !/^(oneOf|documented|graphql)/.test(name));
  const variants = [Dto, Dto, class extends Dto {}, isCopyable ? PartialType(Dto) : Dto];
  return { Class: pick(variants), fields };
}

/** An input. Each field is good, or with a chance of `1 / odds` is bad or junk. */
function inputFor({ fields }, whitelist, odds, isLoose = false) {
  const entries = fields.flatMap((field) => {
    const { key, inner, good, bad = [], hasNoRule, inQuery } = field;
    if (odds && random(odds) === 0) return [[key, pick([...bad, ...bad, ...JUNK])]];
    if (hasNoRule && whitelist) return [];
    if (inner)
      return [[key, field.wrap(() => inputFor(inner, whitelist, odds, isLoose || field.isLoose))]];
    // Inside a value of no known type, no schema tells Claude to send anything but what a client does.
    return [[key, isLoose && inQuery ? inQuery(pick(good)) : pick(good)]];
  });
  if (odds && random(odds * 3) === 0) entries.push(['extra', 1]);
  return JSON.parse(JSON.stringify(Object.fromEntries(entries)));
}

/** The same request as the app's own client would write it. */
function asClient(dto, input) {
  if (Array.isArray(input)) return input.map((item) => asClient(dto, item));
  if (typeof input !== 'object' || input === null) return input;
  const entries = Object.entries(input).map(([key, value]) => {
    const { inner, isLoose, inQuery } = dto.fields.find((field) => field.key === key) ?? {};
    return [key, inner && !isLoose ? asClient(inner, value) : (inQuery?.(value) ?? value)];
  });
  return Object.fromEntries(entries);
}

async function throughPipe(dto, input, whitelist) {
  const pipe = new ValidationPipe({ transform: true, whitelist });
  const metadata = { type: 'body', metatype: dto.Class };
  return pipe.transform(structuredClone(asClient(dto, input)), metadata).then(
    (value) => ({ value }),
    () => undefined,
  );
}

/** A function that calls a tool, and gives what the method got. `json` is the input after repairs. */
function toolFor({ Class }, { readOnly, ...options }) {
  let got;
  class Tools {
    probe(value) {
      got = { value };
    }
  }
  toolhost.Tool({ description: 'Records its input.', input: Class, needsApproval: true, readOnly })(
    Tools.prototype,
    'probe',
    Object.getOwnPropertyDescriptor(Tools.prototype, 'probe'),
  );
  const host = new toolhost.ToolHost([Tools], options);
  return async (input) => {
    let json;
    got = undefined;
    const approve = (call) => ((json = call.input), true);
    const { content } = await host.dispatch({ id: 'toolu_1', name: 'probe', input }, { approve });
    return got ? { ...got, json } : { error: content };
  };
}

// A key that holds undefined counts as absent. Classes are compared.
function normalised(value) {
  if (Array.isArray(value)) return value.map(normalised);
  if (typeof value !== 'object' || value === null || value instanceof Date) return value;
  const entries = Object.entries(value).filter(([, child]) => child !== undefined);
  return [
    value.constructor,
    Object.fromEntries(entries.map(([key, child]) => [key, normalised(child)])),
  ];
}

/** Whether the input has a documented difference: null, or an empty list, that skips a `@Transform`. */
function skipsTransform(dto, input) {
  if (Array.isArray(input)) return input.some((item) => skipsTransform(dto, item));
  return dto.fields.some(({ key, name, inner, isLoose }) => {
    const value = input?.[key];
    if (inner) return !isLoose && value && skipsTransform(inner, value);
    if (value === null) return /^(trimmed|parsed|query|fallback)/.test(name);
    return name === 'queryList' && isDeepStrictEqual(value, []);
  });
}

const totals = {
  dtos: 0,
  inputs: 0,
  bothAccept: 0,
  bothReject: 0,
  onlyPipeAccepts: 0,
  repaired: 0,
  skippedTransform: 0,
};
const faults = [];

async function compare(dto, input, { exact, reading, writing }, whitelist, isGood) {
  const fault = (what, details) =>
    faults.push(
      `${what} (whitelist: ${whitelist}) ${inspect({ styles: stylesOf(dto), input, ...details }, { depth: 9, breakLength: Infinity })}`,
    );
  const [piped, ours, read, written] = [
    await throughPipe(dto, input, whitelist),
    await exact(input),
    await reading(input),
    await writing(input),
  ];
  totals.inputs++;
  if (isGood && (!piped || ours.error)) return fault('A good input was refused', { piped, ours });

  // With repairs off and `keepNull` on, toolhost takes the input exactly as the pipe does.
  if (ours.error) totals[piped ? 'onlyPipeAccepts' : 'bothReject']++;
  else if (skipsTransform(dto, input)) totals.skippedTransform++;
  else if (!piped) fault('The pipe rejects what reached the method', { ours });
  else if (isDeepStrictEqual(normalised(ours.value), normalised(piped.value))) totals.bothAccept++;
  else fault('The values differ', { piped, ours });

  // With the default options, the method gets what the pipe makes of the repaired input.
  for (const repaired of [read, written]) {
    if (repaired.error || skipsTransform(dto, repaired.json)) continue;
    if (ours.error && repaired === read) totals.repaired++;
    const again = await throughPipe(dto, repaired.json, whitelist);
    if (!again) fault('The pipe rejects the repaired input', { repaired });
    else if (!isDeepStrictEqual(normalised(repaired.value), normalised(again.value))) {
      fault('The values differ after repairs', { again, repaired });
    }
  }
}

function stylesOf({ fields }) {
  return fields.map(({ name, isOptional, inner }) => {
    const label = `${name}${isOptional ? '?' : ''}`;
    return inner ? { [label]: stylesOf(inner) } : label;
  });
}

for (; totals.dtos < count; totals.dtos++) {
  const dto = generate(0);
  for (const whitelist of [false, true]) {
    const tools = {
      exact: toolFor(dto, { whitelist, repair: false, keepNull: true }),
      reading: toolFor(dto, { whitelist, readOnly: true }),
      writing: toolFor(dto, { whitelist }),
    };
    for (let round = 0; round < INPUTS_PER_DTO; round++) {
      const odds = round < 2 ? 0 : 2 + random(6);
      await compare(dto, inputFor(dto, whitelist, odds), tools, whitelist, odds === 0);
    }
  }
}
const unused = Object.keys({ ...STYLES, ...NESTINGS }).filter((name) => !used.has(name));
process.stdout.write(JSON.stringify({ totals, unused, faults }));
