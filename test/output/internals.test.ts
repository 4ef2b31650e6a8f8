import 'reflect-metadata';
import { EventEmitter } from 'node:events';
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { Agent } from 'node:http';
import { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { PassThrough } from 'node:stream';
import Anthropic from '@anthropic-ai/sdk';
import { Exclude, Expose } from 'class-transformer';
import { Pool } from 'pg';
import { BehaviorSubject } from 'rxjs';
import { callTool } from 'toolhost/testing';
import { hostDoing, jsonOf, textIn } from './returning';

const url = 'http://127.0.0.1';
const headers = { authorization: 'secret' };

test.each<[string, () => object]>([
  ['Socket', () => new Socket()],
  ['PassThrough', () => new PassThrough()],
  ['ReadableStream', () => new ReadableStream()],
  ['Agent', () => new Agent()],
  ['BehaviorSubject', () => new BehaviorSubject('secret')],
  ['BoundPool', () => new Pool({ connectionString: 'postgres://app:secret@127.0.0.1/app' })],
  [
    'Anthropic',
    () => new Anthropic({ apiKey: 'secret', authToken: null, baseURL: url, fetch: jest.fn() }),
  ],
  ['Headers', () => new Headers(headers)],
  ['Request', () => new Request(url, { headers })],
  ['WeakMap', () => new WeakMap()],
])('a %s inside a result is a note', async (name, build) => {
  const host = hostDoing(() => ({ id: 1, handle: build() }));
  expect(JSON.parse(textIn(await callTool(host, 'get')))).toEqual({
    id: 1,
    handle: expect.stringMatching(new RegExp(`^\\[left out: _?${name} is not plain data]$`)),
  });
});

test('search parameters are their text', async () => {
  expect(await jsonOf([new URLSearchParams({ q: 'a b' })])).toEqual(['q=a+b']);
});

describe("the app's own class", () => {
  class Ticket extends EventEmitter {
    id = 1;
  }
  class Closable extends Ticket {
    close() {}
  }

  test('may have ordinary methods, and may be an emitter', async () => {
    class Invoice {
      id = 1;
      _events = 2;
      send() {}
      close() {}
    }
    expect(await jsonOf([new Invoice(), new Ticket()])).toEqual([{ id: 1, _events: 2 }, { id: 1 }]);
  });

  test('may have commit and rollback', async () => {
    class Draft {
      changes = ['title'];
      execute() {}
      commit() {}
      rollback() {}
    }
    expect(await jsonOf({ draft: new Draft() })).toEqual({ draft: { changes: ['title'] } });
  });

  test('that looks like a client is sent once a decorator or returns describes it', async () => {
    class Decorated extends Closable {
      @Exclude() token = 'secret';
    }
    class View {
      @Expose() id!: number;
    }
    expect(await jsonOf([new Closable(), new Decorated()])).toEqual([
      '[left out: Closable is not plain data]',
      { id: 1 },
    ]);
    expect(await jsonOf(new Closable(), { returns: View })).toEqual({ id: 1 });
  });
});

test('an entity that a second copy of class-transformer decorated keeps its rules', async () => {
  const folder = mkdtempSync(path.join(tmpdir(), 'toolhost-'));
  const copy = path.join(folder, 'node_modules/class-transformer/cjs');
  cpSync(path.dirname(require.resolve('class-transformer')), copy, { recursive: true });
  const other: typeof import('class-transformer') = require(copy);
  rmSync(folder, { recursive: true });
  expect(other.Exclude).not.toBe(Exclude);

  class Base {
    @other.Exclude() password = 'secret';
    @other.Transform(({ value }) => value / 100) balance = 500;
  }
  class User extends Base {
    @Exclude() token = 'secret';
    name = 'Ada';
  }
  expect(await jsonOf(new User())).toEqual({ balance: 5, name: 'Ada' });
});
