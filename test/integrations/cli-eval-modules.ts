const SHOP = `
  const { Param, Tool } = require('toolhost');
  class Shop {
    findOrder(id) { console.error('RAN find_order'); return { id }; }
    refund() { console.error('RAN refund'); }
    deleteOrder() { console.error('RAN delete_order'); }
  }
  for (const name of ['findOrder', 'refund', 'deleteOrder']) {
    Param('orderId', { type: 'integer' })(Shop.prototype, name, 0);
    Tool({ description: 'Acts on an order.', readOnly: name === 'findOrder' })(Shop.prototype, name);
  }
  module.exports = Shop;`;

/** The modules on which `toolhost eval` is tested. */
export const EVAL_MODULES = {
  'shop.js': SHOP,
  'host.js': `module.exports = new (require('toolhost').ToolHost)([require('./shop')]);`,
  // As under npm, which passes on the Ctrl-C that the terminal has sent to the command too.
  'interrupted.js': `
    const press = () => process.kill(process.pid, 'SIGINT');
    const interrupt = ({ ctx }) => new Promise(() => (ctx.signal.addEventListener('abort', press), press()));
    module.exports = new (require('toolhost').ToolHost)([require('./shop')], { middleware: [interrupt] });`,
  'chat.js': `
    const { Conversations, memoryStore } = require('toolhost');
    const client = { messages: { create() { throw new Error("The app's client was used."); } } };
    const params = async (user) => ({ model: 'app-model', max_tokens: 2000, system: 'Serve ' + user });
    module.exports = new Conversations(require('./host'), client, { params, store: memoryStore() });`,
  'nest.js': `
    const { Controller, Get, Module, Post } = require('@nestjs/common');
    const { NestFactory } = require('@nestjs/core');
    const { ToolHostModule } = require('toolhost/nestjs');
    class OrdersController {
      list() { console.error('RAN list'); return ['A-1']; }
      purge() { console.error('RAN purge'); }
    }
    const { prototype } = OrdersController;
    Get()(prototype, 'list', Object.getOwnPropertyDescriptor(prototype, 'list'));
    Post()(prototype, 'purge', Object.getOwnPropertyDescriptor(prototype, 'purge'));
    Controller('orders')(OrdersController);
    class App {}
    const tools = ToolHostModule.forRoot({ routes: { select: () => true } });
    Module({ imports: [tools], controllers: [OrdersController] })(App);
    module.exports = async () => {
      const app = await NestFactory.create(App, { logger: false });
      return app.use((request, _, next) => (console.error('RAN ' + request.method), next()));
    };`,
};
