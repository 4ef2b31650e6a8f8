// Runs the scenario that the first argument names, and prints what it saw as JSON.
import * as chat from './chat.js';
import * as errors from './errors.js';
import * as providers from './providers.js';
import * as startUp from './start-up.js';

const scenarios = { ...chat, ...errors, ...providers, ...startUp };
void scenarios[process.argv[2] as keyof typeof scenarios]().then((seen: unknown) =>
  console.log(JSON.stringify(seen)),
);
