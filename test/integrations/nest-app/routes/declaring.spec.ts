import assert from 'node:assert/strict';
import { mock } from 'node:test';
import { All, Body, Controller, DefaultValuePipe, Get, Param, Patch, Post } from '@nestjs/common';
import { ParseArrayPipe, ParseBoolPipe, ParseEnumPipe, ParseIntPipe, Query } from '@nestjs/common';
import { Headers, SetMetadata, Sse, UploadedFile, UsePipes, ValidationPipe } from '@nestjs/common';
import type { INestApplication } from '@nestjs/common';
import { APP_PIPE } from '@nestjs/core';
import { Transform, Type } from 'class-transformer';
import { IsArray, IsBoolean, IsInt, IsObject, IsOptional } from 'class-validator';
import { IsString, ValidateBy } from 'class-validator';
import {
  Conversations,
  Ctx,
  memoryLedger,
  memoryStore,
  Tool,
  ToolHost,
  userMessage,
  type ToolContext,
} from 'toolhost';
import { fakeClaude, reply, toolUse } from 'toolhost/testing';
import { names, start as startWithoutServer } from '../support.js';
import { ToolHostModule } from 'toolhost/nestjs';
import { MASKED, nestMajor, onEachPlatform, test } from './support.js';

const typesOf = ({ properties }: any) =>
  Object.fromEntries(Object.entries<any>(properties).map(([name, { type }]) => [name, type]));

onEachPlatform("a route's input", (start, platform) => {
  test('warns of a type with no visible field, and takes fields for it', async () => {
    interface Filter {
      city?: string;
    }
    class CreateCatDto {
      declare age: number;
    }
    @Controller()
    class AController {
      @Tool('Finds.') @Get('bare') bare(@Query() _filter: Filter) {}
      @Tool({ description: 'Finds.', fields: { city: { type: String } } })
      @Get('find')
      find(@Query() filter: Filter) {
        return filter;
      }
      @Tool({ description: 'Adds.', fields: { id: { name: 'cat' }, age: { type: 'integer' } } })
      @Post(':id')
      add(@Param('id') id: string, @Body() dto: CreateCatDto) {
        return { id, dto };
      }
    }
    const warn = mock.method(process, 'emitWarning', () => {});
    const { json } = await start({ controllers: [AController] }).finally(() => warn.mock.restore());
    const warnings = warn.mock.calls.map((call) => String(call.arguments[0]));
    assert.match(
      warnings.filter((text) => text.startsWith('AController')).join('\n'),
      /^AController.bare: it needs an input, since its query has no type .* input: .*$/,
    );
    assert.deepEqual(await json('a_find', { city: 'Oslo' }), { city: 'Oslo' });
    assert.deepEqual(await json('a_add', { cat: 'a', age: '3' }), { id: 'a', dto: { age: 3 } });
  });

  test('keeps false false under @Type(() => Boolean) in a query', async () => {
    class Filter {
      @Type(() => Boolean) @IsBoolean() open!: boolean;
    }
    @Controller()
    class AController {
      @Tool('Finds.') @Get() find(@Query(new ValidationPipe({ transform: true })) filter: Filter) {
        return filter;
      }
    }
    const { json } = await start({ controllers: [AController] });
    for (const open of [true, false]) assert.deepEqual(await json('a_find', { open }), { open });
  });

  test('is one flat object, typed by the pipes', async () => {
    class NoteDto {
      @IsString() note!: string;
    }
    const lookUp = { transform: (id: string) => ({ id }) };
    class Shop {}
    @Controller('shops/:shop/orders')
    class OrdersController {
      @Tool('Changes.')
      @Patch(':id')
      update(
        @Param('shop', lookUp) shop: Shop,
        @Param('id', ParseIntPipe) id: number,
        @Query('notify', new DefaultValuePipe(false), ParseBoolPipe) notify: boolean,
        @Query('speed', new ParseEnumPipe({ Fast: 'fast', Slow: 'slow' })) speed: string,
        @Query('tags', new ParseArrayPipe({ optional: true })) tags: string[],
        @Query('why') why: string,
        @Body() dto: NoteDto,
      ) {
        return { shop, id, notify, speed, tags, why, dto };
      }
    }
    const { json, schemaOf } = await start({ controllers: [OrdersController] });
    const schema = schemaOf('orders_update');
    assert.deepEqual(typesOf(schema), {
      shop: 'string',
      id: 'integer',
      notify: 'boolean',
      speed: 'string',
      tags: 'array',
      why: 'string',
      note: 'string',
    });
    assert.deepEqual(schema.required, ['shop', 'id', 'speed', 'note']);
    assert.deepEqual(schema.properties.speed.enum, ['fast', 'slow']);

    const input = { shop: 's', id: '7', speed: 'fast', tags: ['a', 'b'], why: 'a&b=c+', note: 'n' };
    assert.deepEqual(await json('orders_update', input), {
      shop: { id: 's' },
      id: 7,
      notify: false,
      speed: 'fast',
      tags: ['a', 'b'],
      why: 'a&b=c+',
      dto: { note: 'n' },
    });
    assert.match(await json('orders_update', { ...input, id: 'x' }), /Invalid input\nid: /);
    for (const tags of [['a,b'], [' a', 'b ']])
      assert.deepEqual((await json('orders_update', { ...input, tags })).tags, tags);
    assert.match(await json('orders_update', { ...input, tags: [] }), /tags .* cannot be empty/);
  });

  test('goes under body if names clash, or the body is no object', async () => {
    class ItemDto {
      @IsInt() id!: number;
    }
    @Controller()
    class AController {
      @Tool('Clashes.') @Post('a/:id') clash(@Param('id') id: string, @Body() dto: ItemDto) {
        return [id, dto];
      }
      @Tool('Lists.') @Post('b') list(
        @Body(new ParseArrayPipe({ items: ItemDto })) items: ItemDto[],
      ) {
        return items;
      }
      @Tool('Is loose.') @Post('c') loose(@Body() body: Record<string, unknown>) {
        return body;
      }
    }
    const { json, schemaOf } = await start({ controllers: [AController] });
    assert.deepEqual(await json('a_clash', { id: 'x', body: { id: 1 } }), ['x', { id: 1 }]);
    assert.deepEqual(typesOf(schemaOf('a_list')), { body: 'array' });
    assert.deepEqual(await json('a_list', { body: [{ id: '1' }] }), [{ id: 1 }]);
    assert.deepEqual(await json('a_loose', { body: { any: [1] } }), { any: [1] });
  });

  test("is transformed and checked by the app's own rules exactly once", async () => {
    let checks = 0;
    class PriceDto {
      @Transform(({ value }) => value * 100)
      @IsInt()
      @ValidateBy({ name: 'counted', validator: { validate: () => ++checks > 0 } })
      price!: number;
    }
    class FilterDto {
      @Transform(({ value }) => value.split(','))
      @IsArray()
      @IsString({ each: true })
      ids!: string[];
    }
    @Controller()
    @UsePipes(new ValidationPipe({ transform: true }))
    class AController {
      @Tool('Sets.') @Post('a') set(@Query() filter: FilterDto, @Body() dto: PriceDto) {
        return { ids: filter.ids, price: dto.price };
      }
    }
    const { json } = await start({ controllers: [AController] });
    checks = 0;
    assert.deepEqual(await json('a_set', { ids: ['a', 'b'], price: 2 }), {
      ids: ['a', 'b'],
      price: 200,
    });
    assert.equal(checks, 1);
  });

  test('keeps nested values in a query, or says that the app cannot read them', async () => {
    class SearchDto {
      @IsObject() where!: Record<string, string>;
      @IsOptional() @IsArray() @IsString({ each: true }) tags?: string[];
    }
    @Controller()
    class AController {
      @Tool('Searches.') @Get('a') search(@Query() query: SearchDto) {
        return query;
      }
    }
    const { json } = await start({
      controllers: [AController],
      configure: (app) => app.getHttpAdapter().getInstance().set?.('query parser', 'extended'),
    });
    const input = { where: { city: 'Oslo' }, tags: ['one'] };
    if (platform === 'express') assert.deepEqual(await json('a_search', input), input);
    else
      assert.match(await json('a_search', input), /cannot read nested values in a query \(where\)/);
  });

  if (nestMajor >= 12) {
    test('may be a Standard Schema', async () => {
      const { z } = await import('zod');
      const options: any = { schema: z.object({ size: z.number().int() }) };
      @Controller()
      class AController {
        @Tool('Sets.') @Post('a/:id') set(@Body(options) body: unknown) {
          return body;
        }
      }
      const { json, schemaOf } = await start({ controllers: [AController] });
      assert.deepEqual(typesOf(schemaOf('a_set')), { id: 'string', size: 'integer' });
      assert.deepEqual(await json('a_set', { id: 'x', size: '2' }), { size: 2 });
    });
  }
});

onEachPlatform("a route's tool", (start) => {
  test('takes fields, isEnabled and needsApproval, and a GET need not wait for an approval', async () => {
    const paid: unknown[] = [];
    class PayDto {
      @IsInt() cents!: number;
      @IsString() payer!: string;
      @IsOptional() @IsString() memo?: string;
    }
    @Controller()
    class AController {
      @Tool({
        description: 'Pays.',
        fields: { payer: { value: (ctx: ToolContext<string>) => ctx.context }, memo: false },
        isEnabled: (user: string) => user !== 'guest',
        needsApproval: ({ cents }: { cents: number }) => cents > 100,
      })
      @Post('pay')
      pay(@Body() dto: PayDto) {
        paid.push(dto);
      }
      @Tool('Counts.') @Get('count') count() {
        return paid.length;
      }
    }
    const { host, call } = await start({
      controllers: [AController],
      options: { ledger: memoryLedger(), principal: (user) => user },
    });
    assert.deepEqual(typesOf(host.tools('ann')[0]!.input_schema), { cents: 'integer' });
    assert.match(await call('a_pay', { cents: 1 }, 'guest'), /No tool is named/);
    await call('a_pay', { cents: 1 }, 'ann');

    const { client } = fakeClaude([
      reply(toolUse('a_pay', { cents: 500 }), toolUse('a_count')),
      reply('Paid.'),
    ]);
    const params = { model: 'scripted', max_tokens: 99, messages: [userMessage('Pay.')] };
    const { state, pending } = await host.run(client, params, { context: 'ann' });
    assert.equal(paid.length, 1);
    const decisions = { [pending[0]!.id]: true };
    const { messages } = await host.resume(client, state, { context: 'ann', decisions });
    assert.deepEqual(paid, [
      { cents: 1, payer: 'ann' },
      { cents: 500, payer: 'ann' },
    ]);
    assert.equal((messages[2]!.content as any)[1].content, '1');
  });

  test('serves a Conversations that a factory builds from the injected host', async () => {
    @Controller()
    class AController {
      @Tool({ description: 'Pays.', needsApproval: true }) @Post('pay') pay(
        @Headers('user') user: string,
      ) {
        return `paid by ${user}`;
      }
    }
    const { client } = fakeClaude([reply(toolUse('a_pay')), reply('Paid.')]);
    const params = { model: 'scripted', max_tokens: 99 };
    const useFactory = (host: ToolHost) =>
      new Conversations(host, client, { store: memoryStore(), params });
    const { app } = await start({
      controllers: [AController],
      providers: [{ provide: Conversations, inject: [ToolHost], useFactory }],
      options: { routes: { headers: (user) => ({ user }) }, principal: (user) => user },
    });
    const chat = app.get<Conversations<string>>(Conversations);
    const { pending } = await chat.send('c', 'Pay.', { context: 'ann' });
    const { text, messages } = await chat.decide(
      'c',
      { [pending[0]!.id]: true },
      { context: 'ann' },
    );
    await chat.close();
    assert.equal(text, 'Paid.');
    assert.equal((messages[2]!.content as any)[0].content, 'paid by ann');
  });

  test('is the only way to a controller that is listed as a provider too', async () => {
    @Controller()
    class AController {
      @Tool('Gets.') @Get('a') get() {
        return 'secret';
      }
    }
    const { host, call } = await start({
      controllers: [AController],
      providers: [AController],
      configure: (app) => app.useGlobalGuards({ canActivate: () => false }),
    });
    assert.deepEqual(names(host), ['a_get']);
    assert.match(await call('a_get'), /^Error: HTTP 403/);
  });

  test("offers only what a global ValidationPipe's whitelist keeps, as a provider's tool does", async () => {
    class UserDto {
      @IsString() name!: string;
      @Type(() => Boolean) isAdmin?: boolean;
    }
    @Controller()
    class AController {
      @Tool('Adds.') @Post('a') add(@Body() _: UserDto) {}
    }
    class Users {
      @Tool({ description: 'Adds.', input: UserDto }) add(_: UserDto) {}
    }
    const app = { controllers: [AController], providers: [Users] };
    const pipe = new ValidationPipe({ whitelist: true });
    const offered = async (setup: Parameters<typeof start>[0]) => {
      const { schemaOf } = await start({ ...app, ...setup });
      return ['a_add', 'add'].map((name) => Object.keys(schemaOf(name).properties).join());
    };
    const [all, kept] = [
      ['name,isAdmin', 'name,isAdmin'],
      ['name', 'name'],
    ];
    const configure = (nest: INestApplication) => nest.useGlobalPipes(pipe);
    assert.deepEqual(
      await offered({ configure: (nest) => nest.useGlobalPipes(new ValidationPipe()) }),
      all,
    );
    assert.deepEqual(await offered({ configure }), kept);
    assert.deepEqual(
      await offered({ providers: [Users, { provide: APP_PIPE, useValue: pipe }] }),
      kept,
    );
    assert.deepEqual(await offered({ configure, options: { whitelist: false } }), all);
  });

  test('goes away with a route that a subclass removes', async () => {
    class Crud {
      @Tool('Lists.') @Get() list() {}
      @Tool('Adds.') @Post() add() {}
    }
    @Controller('logs')
    class LogsController extends Crud {
      override add() {}
    }
    const { host } = await start({ controllers: [LogsController] });
    assert.deepEqual(
      host.tools().map(({ name }) => name),
      ['logs_list'],
    );
  });

  test('is a definition error if the route cannot be one', async () => {
    @Controller('a')
    class AController {
      @Tool('A.') @Post('upload') upload(@UploadedFile() _: unknown) {}
      @Tool('B.') @Sse('events') events() {}
      @Tool('C.') @Get('files/*') files() {}
      @Tool('D.') @All('any') any() {}
      @Tool('E.') @Get('ctx') ctx(@Ctx() _: ToolContext) {}
      @Tool('F.') @SetMetadata('roles', []) helper() {}
      @Tool(' ') @Get('mute') mute() {}
    }
    const { problems } = await start({ controllers: [AController] }).catch((error) => error);
    const expected = [
      /^AController.helper: it has @Tool, and is not a route/,
      /^AController.upload: it takes a file upload/,
      /^AController.events: it streams server-sent events/,
      /^AController.files: its path \/a\/files\/\* has a wildcard/,
      /^AController.any: @All does not say which HTTP method/,
      /^AController.ctx: Nest fills a route's arguments/,
      /^AController.mute: the option description must be text that is not blank/,
    ];
    assert.equal(problems.length, expected.length);
    expected.forEach((pattern, index) => assert.match(problems[index], pattern));
  });
});

test('an app with no HTTP server starts, and a call of a route says what is missing', async () => {
  @Controller()
  class AController {
    @Tool('Gets.') @Get('a') get() {}
  }
  const imports = [ToolHostModule.forRoot({ routes: {} })];
  const { call, logged } = await startWithoutServer({ imports, controllers: [AController] });
  assert.equal(await call('a_get'), MASKED);
  assert.match(logged.join(), /A route tool needs an HTTP app that has started/);
});
