const { TestEnvironment } = require('jest-environment-node');

require('./code-cache');

/** Skips the rest of a test file once a test has failed, since one failure kills a mutant. */
module.exports = class StopAtFirstFailure extends TestEnvironment {
  hasFailed = false;

  handleTestEvent({ name, test }) {
    if (name === 'test_done' && test.errors.length > 0) this.hasFailed = true;
    if (name === 'test_start' && this.hasFailed) test.mode = 'skip';
  }
};
