// The part of Jest that the tests use, without its sandbox. `expect`, mocks and timers are Jest's own.
const { ModernFakeTimers } = require('@jest/fake-timers');
const { expect } = require('expect');
const { bind } = require('jest-each');
const { ModuleMocker } = require('jest-mock');
const { loadAfresh } = require('./load');

const { setTimeout, clearTimeout, setImmediate } = globalThis;
const mocks = new ModuleMocker(globalThis);
// Given the real global object, the fake clock would also stop `node:timers`, which it does not in Jest.
const timers = new ModernFakeTimers({
  global: new Proxy(globalThis, { get: (target, key) => target[key] }),
  config: { fakeTimers: {} },
});
// Node's own code shares these two with the tests here.
const useFakeTimers = ({ doNotFake = [], ...options } = {}) =>
  timers.useFakeTimers({ ...options, doNotFake: [...doNotFake, 'nextTick', 'queueMicrotask'] });
const HOOKS = ['beforeAll', 'beforeEach', 'afterEach', 'afterAll'];
let blocks = [];
let tests = [];
let fail = () => undefined;

function describe(name, body) {
  blocks = [...blocks, { name, ...Object.fromEntries(HOOKS.map((hook) => [hook, []])) }];
  try {
    body();
  } finally {
    blocks = blocks.slice(0, -1);
  }
}

function test(title, body) {
  tests.push({ name: [...blocks.map(({ name }) => name), title].join(' '), body, blocks });
}

const methodsOf = (target, names) =>
  Object.fromEntries(names.split(' ').map((name) => [name, target[name].bind(target)]));

Object.assign(globalThis, {
  expect,
  describe: Object.assign(describe, { each: bind(describe, false) }),
  test: Object.assign(test, { each: bind(test, false) }),
  jest: {
    useFakeTimers,
    ...methodsOf(mocks, 'fn spyOn restoreAllMocks'),
    ...methodsOf(timers, 'useRealTimers setSystemTime getTimerCount'),
    ...methodsOf(timers, 'advanceTimersByTime advanceTimersByTimeAsync'),
  },
  ...Object.fromEntries(HOOKS.map((hook) => [hook, (body) => blocks.at(-1)[hook].push(body)])),
});
for (const event of ['uncaughtException', 'unhandledRejection'])
  process.on(event, (error) => fail(error));

/** Loads a test file afresh, and gives its tests. */
exports.collect = (file) => {
  tests = [];
  describe(file, () => loadAfresh(file, ['test']));
  return tests;
};

/** Runs one test with its hooks. It rejects if the test fails, or takes longer than `timeoutMs`. */
exports.runTest = async ({ body, blocks: around }, timeoutMs) => {
  const before = around.flatMap((block) => [...block.beforeAll.splice(0), ...block.beforeEach]);
  const after = around.flatMap((block) => block.afterEach).reverse();
  let timer;
  const failure = new Promise((_, reject) => {
    fail = reject;
    timer = setTimeout(() => reject(new Error('The test timed out.')), timeoutMs);
  });
  try {
    for (const step of [...before, body, ...after]) await Promise.race([step(), failure]);
    await Promise.race([new Promise((resolve) => setImmediate(resolve)), failure]);
  } finally {
    clearTimeout(timer);
  }
};

/** Undoes what the tests of one file left behind. */
exports.cleanUp = async () => {
  timers.useRealTimers();
  const begun = [...new Set(tests.flatMap((each) => each.blocks))].filter(
    (block) => block.beforeAll.length === 0,
  );
  await Promise.allSettled(begun.flatMap((block) => block.afterAll).map(async (hook) => hook()));
  mocks.restoreAllMocks();
  tests = [];
};
