import { Controller, Headers, Inject, Injectable, Sse, type MessageEvent } from '@nestjs/common';
import { NestFactory, REQUEST } from '@nestjs/core';
import { Observable } from 'rxjs';
import { Ctx, Tool, ToolHost, userMessage, type ToolContext } from 'toolhost';
import { ToolHostModule } from 'toolhost/nestjs';
import { fakeClaude, reply, toolUse, type ScriptEntry } from 'toolhost/testing';
import { meeting, moduleOf } from './support.js';

interface User {
  name: string;
}

export async function twoUsers() {
  // Each tool waits until both clients have read its progress: the chats overlap, and they stream.
  const meet = meeting(4);

  @Injectable()
  class Account {
    constructor(@Inject(REQUEST) private readonly user: User) {}
    @Tool('Names the user.')
    async whoAmI(@Ctx() ctx: ToolContext<User>) {
      ctx.progress(`looking up ${ctx.context.name}`);
      await meet();
      return `${this.user.name}/${ctx.context.name}`;
    }
  }
  @Injectable()
  class Desks {
    @Tool({ description: 'Red only.', isEnabled: ({ name }: User) => name === 'red' })
    firstDesk() {
      return 'red desk';
    }
    @Tool({ description: 'Blue only.', isEnabled: ({ name }: User) => name === 'blue' })
    secondDesk() {
      return 'blue desk';
    }
  }

  const turn: ScriptEntry = ({ messages }) =>
    messages.length === 1
      ? reply(toolUse('who_am_i'), toolUse('first_desk'), toolUse('second_desk'))
      : reply('This answer is long enough to come as more than one delta.');
  const claude = fakeClaude([turn, turn, turn, turn]);

  @Controller()
  class Chat {
    constructor(private readonly host: ToolHost<User>) {}
    @Sse('chat')
    chat(@Headers('x-user') name: string) {
      const params = { model: 'm', max_tokens: 99, stream: true, messages: [userMessage(name)] };
      return new Observable<MessageEvent>((client) => {
        this.host
          .run(claude.client, params, {
            context: { name },
            onEvent: (data) => client.next({ data }),
          })
          .then(
            () => client.complete(),
            (error) => client.error(error),
          );
      });
    }
  }

  const imports = [ToolHostModule.forRoot<User>()];
  const root = moduleOf({ imports, controllers: [Chat], providers: [Account, Desks] });
  const app = await NestFactory.create(root, { logger: false });
  await app.listen(0, '127.0.0.1');

  async function talk(name: string) {
    const response = await fetch(`${await app.getUrl()}/chat`, { headers: { 'x-user': name } });
    let stream = '';
    let hasMet = false;
    for await (const chunk of response.body!.pipeThrough(new TextDecoderStream())) {
      stream += chunk;
      if (hasMet || !stream.includes('looking up')) continue;
      hasMet = true;
      void meet();
    }
    const requests = claude.requests.filter(({ messages }) =>
      JSON.stringify(messages[0]).includes(name),
    );
    return { type: response.headers.get('content-type'), stream, requests };
  }
  const [red, blue] = await Promise.all([talk('red'), talk('blue')]);
  await app.close();
  return { red, blue };
}
