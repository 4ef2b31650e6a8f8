// Stores each state, and is killed inside its second tool.
const { appendFileSync, writeFileSync } = require('node:fs');
const { Tool, ToolHost } = require('toolhost');
const { fakeClaude, reply, toolUse } = require('toolhost/testing');

const [stateFile, effectsFile] = process.argv.slice(2);

class Tools {
  reserve() {
    appendFileSync(effectsFile, 'reserve\n');
    return 'reserved';
  }
  charge() {
    appendFileSync(effectsFile, 'charge\n');
    process.kill(process.pid, 'SIGKILL');
  }
}
for (const name of ['reserve', 'charge']) Tool('A step.')(Tools.prototype, name, {});

const claude = fakeClaude([reply(toolUse('reserve')), reply(toolUse('charge'))]);
void new ToolHost([Tools]).run(
  claude.client,
  { model: 'claude-sonnet-5-6', max_tokens: 1024, messages: [{ role: 'user', content: 'Buy it' }] },
  { onState: (state) => writeFileSync(stateFile, JSON.stringify(state)) },
);
