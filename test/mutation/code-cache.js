// Jest compiles every module again for each test file, which takes a third of a mutant's time.
// V8's code cache keeps the compiled code, and each file still gets fresh copies of the modules.
const vm = require('node:vm');

const { compileFunction } = vm;
const cache = new Map();

vm.compileFunction = (code, parameters, options) => {
  const cachedData = cache.get(code);
  const compiled = compileFunction(code, parameters, {
    ...options,
    cachedData,
    produceCachedData: !cachedData,
  });
  if (!cachedData) cache.set(code, compiled.cachedData);
  return compiled;
};
