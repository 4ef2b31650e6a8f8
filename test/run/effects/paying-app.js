// Prints the state that it has stored, from inside a call that goes on until the process is killed.
const { Tool, ToolHost } = require('toolhost');
const { fakeClaude, reply, toolUse } = require('toolhost/testing');

let stored;
class Bank {
  pay() {
    console.log(stored);
    return new Promise(() => undefined);
  }
}
Tool('Pays.')(Bank.prototype, 'pay', {});

void new ToolHost([Bank]).run(
  fakeClaude([reply(toolUse('pay'))]).client,
  { model: 'claude-sonnet-5-6', max_tokens: 1024, messages: [{ role: 'user', content: 'Pay' }] },
  { onState: (state) => (stored = JSON.stringify(state)) },
);
