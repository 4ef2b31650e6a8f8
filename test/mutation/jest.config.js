const path = require('node:path');
const [{ roots, transform, moduleNameMapper }] = require('../../jest.config.js').projects;

module.exports = {
  rootDir: path.join(__dirname, '../..'),
  roots,
  transform,
  moduleNameMapper,
  testEnvironment: path.join(__dirname, 'environment.js'),
  testTimeout: 120_000,
  silent: true,
};
