// Times results among many classes that each hide a field. Decorators' storage is global, hence a
// process for each size.
import assert from 'node:assert/strict';
import { Exclude } from 'class-transformer';
import { IsString } from 'class-validator';
import { Tool, ToolHost } from 'toolhost';
import { toolUse } from 'toolhost/testing';
import { serveProbe } from '../probe';
import { interleaved } from '../timing';
import type { Task } from '../timing';

const ROWS = 1000;
const SECRET = 'not for Claude';

// Each class has names of its own, and shares the others with the rows, as a base entity would.
function declareEntity(at: number): void {
  class Entity {}
  for (const key of ['id', 'name', `title${at}`]) IsString()(Entity.prototype, key);
  for (const key of ['status', 'auditTrail', `secret${at}`]) Exclude()(Entity.prototype, key);
}

function returning(value: unknown): Task<{ content: unknown }> {
  class Tools {
    @Tool('Gives a value.')
    get(): unknown {
      return value;
    }
  }
  const host = new ToolHost([new Tools()]);
  const call = toolUse('get');
  return { perform: () => host.dispatch(call) };
}

serveProbe(async (classCount, rounds) => {
  for (let at = 0; at < Number(classCount); at++) declareEntity(at);
  const rowOf = (id: number): object => ({ id, name: `Shipment ${id}`, status: 'sent', weight: 2 });
  const rows = Array.from({ length: ROWS }, (_, id) => rowOf(id));
  const copies = rows.map((_, id) => ({ id, name: `Copy ${id}`, auditTrail: SECRET }));
  const sent = async (value: unknown): Promise<string> =>
    String((await returning(value).perform(0)).content);

  for (const value of [rows, rowOf(1)]) assert.equal(await sent(value), JSON.stringify(value));
  // The times would mean nothing unless every class is consulted, down to the last.
  const copyOfLast = { id: 1, name: 'Copy', [`secret${Number(classCount) - 1}`]: SECRET };
  for (const value of [copies, copyOfLast]) {
    const text = await sent(value);
    assert.ok(text.includes('Copy') && !text.includes(SECRET), 'A copy kept its hidden field.');
  }
  if (Number(rounds) === 0) return [];
  return interleaved([rows, rowOf(1), copies].map(returning), Number(rounds));
});
