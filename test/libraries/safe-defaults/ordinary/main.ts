// Loads the apps in turn, and has a tool return each value in orders that the seed decides. It prints
// what Claude gets for each value, once for each time that it was returned with all the apps loaded.
import 'reflect-metadata';
import fc from 'fast-check';
import { Param, Tool, ToolHost } from 'toolhost';
import { callTool } from 'toolhost/testing';
import { COPIES, HARMLESS } from './values';

const VALUES = { ...HARMLESS, ...COPIES };
const ROUNDS = 3;
const settings: { apps: string[]; seed: number } = JSON.parse(process.argv[2]!);
const entities: object[] = [];

function shuffled<T>(items: T[]): T[] {
  const orders = fc.noBias(fc.shuffledSubarray(items, { minLength: items.length }));
  return fc.sample(orders, { seed: settings.seed++, numRuns: 1 })[0]!;
}

class Tools {
  @Tool('Gives a value.') value(@Param('name') name: string) {
    return VALUES[name];
  }

  /** An instance with the keys of a value, from which nothing about that value may be learnt. */
  @Tool('Gives an entity.') entity(@Param('name') name: string) {
    return Object.assign(Object.create(shuffled(entities)[0]!), VALUES[name]);
  }
}

async function main() {
  const host = new ToolHost([new Tools()]);
  const ask = async (name: string) => (await callTool(host, 'value', { name })).content;
  const names = Object.keys(VALUES);

  for (const app of settings.apps) {
    // Some values are first seen before a class that concerns them is loaded.
    for (const name of shuffled(names).slice(0, 30)) await ask(name);
    const classes: Record<string, { prototype: object }> = await import(`./${app}`);
    entities.push(...Object.values(classes).map(({ prototype }) => prototype));
  }

  const answers: Record<string, unknown[]> = {};
  for (let round = 0; round < ROUNDS; round++) {
    for (const name of shuffled(names)) (answers[name] ??= []).push(await ask(name));
    for (const name of shuffled(names)) await callTool(host, 'entity', { name });
  }
  console.log(JSON.stringify(answers));
}

void main();
