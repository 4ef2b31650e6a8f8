// What a handler gets, where the app's router, parser or pipes could change it.
import assert from 'node:assert/strict';
import { Body, Controller, Delete, Get, Injectable, Param, Query } from '@nestjs/common';
import { Scope, UsePipes, ValidationPipe } from '@nestjs/common';
import type { ArgumentMetadata, INestApplication } from '@nestjs/common';
import { ApiQuery } from '@nestjs/swagger';
import { plainToInstance, Transform } from 'class-transformer';
import { IsArray, IsBoolean, IsOptional, IsString } from 'class-validator';
import { Tool, ToolHost } from 'toolhost';
import { nestMajor, onEachPlatform, test, withQueryParser } from './support.js';

const NOT_RUN = /^Error: The call did not run: /;
const idsOf = (length: number) => Array.from({ length }, (_, at) => String(at));
const instanceOf = (app: INestApplication) => app.getHttpAdapter().getInstance();

onEachPlatform("a query's values", (start, platform) => {
  class Filter {
    @IsArray() @IsString({ each: true }) ids!: string[];
    @IsOptional() @IsString() onlyStatus?: string;
  }
  function orders() {
    const ran: unknown[] = [];
    @Controller()
    class OrdersController {
      @Tool('Removes.') @Delete() remove(@Query() filter: Filter) {
        ran.push(Object.assign({}, filter));
      }
    }
    return { ran, controllers: [OrdersController] };
  }

  for (const parser of ['simple', 'extended'] as const) {
    test(`a list arrives whole and as a list, or not at all, with the ${parser} parser`, async () => {
      const { ran, controllers } = orders();
      const { call } = await start({ controllers, ...withQueryParser(platform, parser) });
      for (const ids of [['42'], idsOf(2), idsOf(25), idsOf(999)]) {
        assert.equal(await call('orders_remove', { ids, onlyStatus: 'draft' }), '(no output)');
        assert.deepEqual(ran.splice(0), [{ ids, onlyStatus: 'draft' }]);
      }
      const input = { ids: idsOf(1100), onlyStatus: 'draft' };
      const result = await call('orders_remove', input);
      // Only Fastify's own parser has no limit.
      if (platform === 'fastify' && parser === 'simple') return assert.deepEqual(ran, [input]);
      assert.match(result, /did not run: .* would change or drop values of ids, onlyStatus\./);
      assert.deepEqual(ran, []);
    });
  }

  test('a parser that changes a text stops the call', async () => {
    const { ran, controllers } = orders();
    const numeric = (query: string) =>
      Object.fromEntries(
        [...new URLSearchParams(query)].map(([key, text]) => [key, Number(text) || text]),
      );
    const { call } = await start({ controllers, ...withQueryParser(platform, numeric) });
    assert.match(await call('orders_remove', { ids: ['007'] }), NOT_RUN);
    assert.match(await call('orders_remove', { ids: ['1', '2'] }), NOT_RUN);
    await call('orders_remove', { ids: ['a'] });
    assert.deepEqual(ran, [{ ids: ['a'] }]);
  });

  test("the app's middleware may change a text, but not drop a filter", async () => {
    const { ran, controllers } = orders();
    const tidy = (req: any, _: unknown, next: () => void) => {
      const { ids, onlyStatus } = req.query;
      const value = onlyStatus === 'any' ? { ids } : { ids, onlyStatus: onlyStatus.toLowerCase() };
      Object.defineProperty(req, 'query', { value, configurable: true });
      next();
    };
    const { call } = await start({
      controllers,
      configure: (app) =>
        platform === 'express' ? app.use(tidy) : instanceOf(app).addHook('onRequest', tidy),
    });
    assert.match(await call('orders_remove', { ids: ['1'], onlyStatus: 'any' }), NOT_RUN);
    await call('orders_remove', { ids: ['1'], onlyStatus: 'DRAFT' });
    assert.deepEqual(ran, [{ ids: ['1'], onlyStatus: 'draft' }]);
  });

  test('a list is joined, and a name with brackets is sent, as Swagger says', async () => {
    @Controller()
    class AController {
      @Tool('Finds.')
      @Get()
      @ApiQuery({ name: 'ids', type: [Number], explode: false })
      @ApiQuery({ name: 'tags', type: [String], style: 'pipeDelimited' })
      @ApiQuery({ name: 'page[size]', type: Number })
      find(@Query() query: object) {
        return query;
      }
    }
    const { json } = await start({
      controllers: [AController],
      ...withQueryParser(platform, 'extended'),
    });
    assert.deepEqual(await json('a_find', { ids: [1, 2], tags: ['a', 'b'], page_size_: 5 }), {
      ids: '1,2',
      tags: 'a|b',
      page: { size: '5' },
    });
    assert.match(await json('a_find', { tags: ['a|b'] }), /an item of tags holds "\|"/);
  });

  test('false stays false under implicit conversion, or the call is refused', async () => {
    class Flags {
      @IsOptional() @IsBoolean() archived?: boolean;
      @IsOptional() @Transform(({ value }) => value === 'true') @IsBoolean() broken?: boolean;
    }
    @Controller()
    class AController {
      @Tool('Finds.') @Get() find(@Query() flags: Flags) {
        return flags;
      }
    }
    const pipe = new ValidationPipe({
      transform: true,
      transformOptions: { enableImplicitConversion: true },
    });
    const hidden = { transform: pipe.transform.bind(pipe) };
    for (const one of [hidden, pipe]) {
      const { json } = await start({
        controllers: [AController],
        configure: (app) => app.useGlobalPipes(one),
      });
      for (const archived of [true, false])
        assert.deepEqual(await json('a_find', { archived }), { archived });
      if (one === pipe)
        assert.match(
          await json('a_find', { broken: true }),
          /read broken as something other than true/,
        );
    }
  });

  test('false stays false under a pipe that is added after the host was first used', async () => {
    class Flags {
      @IsBoolean() archived!: boolean;
    }
    @Controller()
    class AController {
      @Tool('Finds.') @Get() find(@Query() flags: Flags) {
        return flags;
      }
    }
    const transformOptions = { enableImplicitConversion: true };
    const { json } = await start({
      controllers: [AController],
      configure(app) {
        app.useGlobalPipes(new ValidationPipe({ transform: true, groups: ['none'] }));
        app.get(ToolHost).tools();
        app.useGlobalPipes(new ValidationPipe({ transform: true, transformOptions }));
      },
    });
    assert.deepEqual(await json('a_find', { archived: false }), { archived: false });
  });

  for (const scope of [Scope.DEFAULT, Scope.REQUEST]) {
    test(`false never arrives as true through the app's own pipe, in scope ${Scope[scope]}`, async () => {
      const read = ({ value }: { value: unknown }) => (value === 'false' ? false : Boolean(value));
      class Flags {
        @IsOptional() bare?: boolean;
        @IsOptional() @Transform(read) @IsBoolean() parsed?: boolean;
      }
      let enableImplicitConversion = true;
      @Injectable({ scope })
      class OwnPipe {
        async transform(value: object, { metatype }: ArgumentMetadata) {
          return plainToInstance(metatype!, value, { enableImplicitConversion });
        }
      }
      const ran: object[] = [];
      @Controller()
      class AController {
        @Tool('Finds.') @UsePipes(OwnPipe) @Get() find(@Query() flags: Flags) {
          ran.push(JSON.parse(JSON.stringify(flags)));
        }
        @Tool({ description: 'Counts.', fields: { filter: { type: Flags } } })
        @Get('count')
        count(@Query('filter', OwnPipe) filter: Flags) {
          ran.push(filter);
        }
      }
      const copying = { transform: (value: object) => ({ ...value }) };
      const { app, call } = await start({
        controllers: [AController],
        configure: (one) => one.useGlobalPipes(copying),
        ...withQueryParser(platform, 'extended'),
      });
      for (const name of ['bare', 'parsed']) {
        assert.equal(
          await call('a_find', { [name]: false }),
          `Error: The call did not run: the app would read ${name} as true, where false was sent.`,
        );
      }
      assert.match(await call('a_count', { filter: { bare: false } }), /would read bare as true/);
      await call('a_find', { bare: true });
      // What other clients get is the app's own affair.
      await app.listen(0, '127.0.0.1');
      await (await fetch(`${await app.getUrl()}/?parsed=false`)).text();
      enableImplicitConversion = false;
      await call('a_find', { parsed: false });
      assert.deepEqual(ran, [{ bare: true }, { parsed: true }, { parsed: false }]);
    });
  }

  test('a body that the app does not read stops the call', async () => {
    @Controller()
    class AController {
      @Tool('Finds.') @Get() find(@Body('owner') owner: string) {
        return owner ?? 'everyone';
      }
    }
    const { call } = await start({ controllers: [AController] });
    const result = await call('a_find', { owner: 'ann' });
    assert.match(
      result,
      platform === 'express' ? /^ann$/ : /does not read the JSON body of this GET/,
    );
  });
});

onEachPlatform("a path's values", (start, platform) => {
  @Controller('doc')
  class DocsController {
    @Tool('Removes.') @Delete(':id') remove(@Param('id') id: string) {
      return { id };
    }
  }
  const controllers = [DocsController];

  test('an integer is sent as its text', async () => {
    const { json } = await start({ controllers });
    assert.deepEqual(await json('docs_remove', { id: 4 }), { id: '4' });
    for (const id of [4.1, 2 ** 53, true])
      assert.match(await json('docs_remove', { id }), /^Error: Invalid input\nid: /);
  });

  test("the app's own hook may change one", async () => {
    const lower = (req: any, _: unknown, next: () => void) => {
      req.params.id = req.params.id.toLowerCase();
      next();
    };
    const { json } = await start({
      controllers,
      configure: (app) =>
        platform === 'express'
          ? instanceOf(app).param('id', lower)
          : instanceOf(app).addHook('onRequest', lower),
    });
    assert.deepEqual(await json('docs_remove', { id: 'ABC' }), { id: 'abc' });
  });

  if (platform !== 'fastify') return;

  test("a plugin's route with the same parameter does not run", async () => {
    let ran = 0;
    const plugin = async (app: any) => void app.delete('/doc/:id(^\\d+$)', async () => ++ran);
    const { json } = await start({
      controllers,
      configure: (app) => instanceOf(app).register(plugin),
    });
    assert.match(await json('docs_remove', { id: '12' }), /does not lead to this tool's route/);
    assert.deepEqual(await json('docs_remove', { id: 'a1' }), { id: 'a1' });
    assert.equal(ran, 0);
  });

  if (nestMajor === 10) return;

  test("a route's schema may change one", async () => {
    const { RouteSchema }: any = await import('@nestjs/platform-fastify');
    @Controller()
    class AgentsController {
      @Tool('Finds.')
      @Get(':id')
      @RouteSchema({ params: { type: 'object', properties: { id: { type: 'integer' } } } })
      find(@Param('id') id: string) {
        return { id };
      }
    }
    const { json } = await start({ controllers: [AgentsController] });
    assert.deepEqual(await json('agents_find', { id: '007' }), { id: 7 });
  });
});
