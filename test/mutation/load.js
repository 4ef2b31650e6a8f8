// Loads TypeScript as ts-jest does, but into this process, and compiles each text only once.
const { createHash } = require('node:crypto');
const fs = require('node:fs');
const Module = require('node:module');
const path = require('node:path');

const root = process.cwd();
const cacheFolder = path.join(__dirname, '../../build/mutation/compiled');
const [{ moduleNameMapper }] = require(path.join(root, 'jest.config.js')).projects;
const compiled = new Map();

function compile(file) {
  const source = fs.readFileSync(file, 'utf8');
  const cached = path.join(cacheFolder, createHash('sha256').update(source).digest('hex'));
  if (fs.existsSync(cached)) return fs.readFileSync(cached, 'utf8');
  const ts = require('typescript');
  const { options } = ts.getParsedCommandLineOfConfigFile(
    path.join(root, 'test/tsconfig.json'),
    {},
    { ...ts.sys, readDirectory: () => [file] },
  );
  const { outputText } = ts.transpileModule(source, { compilerOptions: options, fileName: file });
  fs.mkdirSync(cacheFolder, { recursive: true });
  fs.writeFileSync(cached, outputText);
  return outputText;
}

require.extensions['.ts'] = (module, file) => {
  if (!compiled.has(file)) compiled.set(file, compile(file));
  module._compile(compiled.get(file), file);
};

const resolve = Module._resolveFilename;
Module._resolveFilename = (request, ...rest) => {
  const [pattern, target] =
    Object.entries(moduleNameMapper).find(([each]) => new RegExp(each).test(request)) ?? [];
  const mapped = target && request.replace(new RegExp(pattern), target.replace('<rootDir>', root));
  return resolve(mapped ?? request, ...rest);
};

/** Loads a file of the project, after forgetting every module that came from these folders. */
exports.loadAfresh = (file, folders) => {
  for (const loaded of compiled.keys()) {
    const [folder] = path.relative(root, loaded).split(path.sep);
    if (folders.includes(folder)) delete require.cache[loaded];
  }
  module.children.length = 0;
  require(path.join(root, file));
};
