import assert from 'node:assert/strict';
import { Controller, Delete, Get, Module, Param, Req, RequestMethod } from '@nestjs/common';
import { Version, VERSION_NEUTRAL, VersioningType, type VersioningOptions } from '@nestjs/common';
import { RouterModule } from '@nestjs/core';
import { Tool, ToolHost } from 'toolhost';
import { MASKED, nestMajor, onEachPlatform, test } from './support.js';

const MISROUTED = /^Error: The call did not run: the path .* does not lead to this tool's route/;

onEachPlatform('a call finds its route', (start, platform) => {
  test('under a global prefix, its exclusions, RouterModule and a URI version', async () => {
    @Controller('orders')
    class OrdersController {
      @Tool('Finds.') @Get(':id') findOne(@Req() req: any) {
        return req.url;
      }
    }
    @Controller()
    class HealthController {
      @Tool('Checks.') @Get('health') check(@Req() req: any) {
        return req.url;
      }
    }
    @Module({ controllers: [OrdersController] })
    class OrdersModule {}
    const children = [{ path: ':shop', module: OrdersModule }];
    const { call } = await start({
      imports: [OrdersModule, RouterModule.register([{ path: 'shops', children }])],
      controllers: [HealthController],
      configure: (app) =>
        app
          .setGlobalPrefix('api', { exclude: [{ path: 'health', method: RequestMethod.GET }] })
          .enableVersioning({ type: VersioningType.URI, defaultVersion: '3' }),
    });
    assert.equal(await call('orders_find_one', { shop: 's', id: '7' }), '/api/v3/shops/s/orders/7');
    assert.equal(await call('health_check'), '/v3/health');
  });

  test('if the host was used before the prefix was set', async () => {
    @Controller()
    class AController {
      @Tool('Gets.') @Get('a') get(@Req() req: any) {
        return req.url;
      }
    }
    const { call } = await start({
      controllers: [AController],
      configure: (app) => app.get(ToolHost).tools() && app.setGlobalPrefix('api'),
    });
    assert.equal(await call('a_get'), '/api/a');
  });

  const versionings: VersioningOptions[] = [
    { type: VersioningType.URI, prefix: 'rev' },
    { type: VersioningType.HEADER, header: 'X-Version' },
    { type: VersioningType.MEDIA_TYPE, key: 'v=' },
    { type: VersioningType.CUSTOM, extractor: (req: any) => req.headers['x-custom'] ?? '' },
  ];
  for (const versioning of versionings) {
    test(`with ${VersioningType[versioning.type]} versioning`, async () => {
      @Controller({ path: 'a', version: '1' })
      class AController {
        @Tool('One.') @Get() one() {
          return 'one';
        }
        @Tool('Two.') @Get() @Version(['2', '3']) two() {
          return 'two';
        }
        @Tool('Any.') @Get('any') @Version(VERSION_NEUTRAL) any() {
          return 'any';
        }
      }
      const { call } = await start({
        controllers: [AController],
        options: {
          routes: { headers: (_, { version }) => ({ 'x-custom': version, 'X-Version': '1' }) },
        },
        configure: (app) => app.enableVersioning(versioning),
      });
      for (const name of ['one', 'two', 'any']) assert.equal(await call(`a_${name}`), name);
    });
  }

  test('in controllers that inherit it', async () => {
    abstract class Crud {
      @Tool('Lists.') @Get() list() {
        return this.constructor.name;
      }
    }
    @Controller('cats')
    class CatsController extends Crud {}
    @Controller('dogs')
    class DogsController extends Crud {}
    const { call } = await start({ controllers: [CatsController, DogsController] });
    assert.equal(await call('cats_list'), 'CatsController');
    assert.equal(await call('dogs_list'), 'DogsController');
  });

  test('with an optional parameter, several paths or a host', async () => {
    @Controller({ path: 'a', host: 'admin.example.com' })
    class AController {
      @Tool('Optional.')
      @Get(platform === 'express' && nestMajor > 10 ? 'page{/:n}' : 'page/:n?')
      page(@Param('n') n?: string) {
        return n ?? 'first';
      }
      @Tool('Either.') @Get(['by-id/:id', 'by-name/:name']) find(@Param() params: object) {
        return params;
      }
    }
    const { call, json, schemaOf } = await start({ controllers: [AController] });
    assert.deepEqual(schemaOf('a_page').required ?? [], []);
    assert.deepEqual([await call('a_page'), await call('a_page', { n: '2' })], ['first', '2']);
    assert.deepEqual(await json('a_find', { name: 'x' }), { name: 'x' });
    assert.match(await call('a_find'), /takes one of these sets of values: \(id\), \(name\)/);
  });
});

onEachPlatform('only the declared handler runs', (start, platform) => {
  async function startShop() {
    const ran: string[] = [];
    @Controller('orders')
    class OrdersController {
      @Delete() clear() {
        ran.push('clear');
      }
      @Delete('all') all() {
        ran.push('all');
      }
      @Delete('a/b') deep() {
        ran.push('deep');
      }
      @Tool('Removes.') @Delete(':id') remove(@Param('id') id: string) {
        return { id };
      }
    }
    @Controller()
    class OtherController {
      get unset(): string {
        throw new Error('A getter ran.');
      }
      @Delete() root() {
        ran.push('root');
      }
      @Delete('orders/other') remove() {
        ran.push('other');
      }
    }
    const started = await start({
      controllers: [OtherController, OrdersController],
      configure(app) {
        const raw = (_: unknown, res: any) => res.send(String(ran.push('raw')));
        app.getHttpAdapter().getInstance().delete('/orders/raw', raw);
        app.use('/orders/mounted', (_: unknown, res: any) => res.end(String(ran.push('mounted'))));
      },
    });
    return { ...started, ran };
  }

  test('a value that names another route is refused', async () => {
    const { call, ran } = await startShop();
    const ids = ['all', 'other', 'raw', 'mounted', ...(platform === 'express' ? ['ALL'] : [])];
    for (const id of ids) assert.match(await call('orders_remove', { id }), MISROUTED);
    for (const id of ['', '.', '..']) assert.match(await call('orders_remove', { id }), /^Error/);
    assert.deepEqual(ran, []);
  });

  test('any other value arrives as it was sent', async () => {
    const { json, ran } = await startShop();
    const ids = ['a/b', '../', '%2e%2e', '%61ll', 'all?', 'all#', 'all;x', 'all/', 'a\\b', '%'];
    for (const id of [...ids, 'a b\r\nx: y', '\0', 'é😀', '$&']) {
      assert.deepEqual(await json('orders_remove', { id }), { id });
    }
    assert.deepEqual(ran, []);
  });

  test('two values in one segment arrive as they were sent, or not at all', async () => {
    @Controller()
    class TripsController {
      @Tool('Finds.') @Get('trips/:from-:to') find(@Param() params: object) {
        return params;
      }
    }
    const { json } = await start({ controllers: [TripsController] });
    assert.deepEqual(await json('trips_find', { from: 'a', to: 'b' }), { from: 'a', to: 'b' });
    const inputs = [
      { from: 'a-b', to: 'c' },
      { from: 'a', to: 'b-c' },
    ];
    const results = await Promise.all(inputs.map((input) => json('trips_find', input)));
    const arrived = results.findIndex((result) => typeof result === 'object');
    assert.deepEqual(results[arrived], inputs[arrived]);
    assert.match(results[1 - arrived], MISROUTED);
  });

  test("a 2xx from middleware is not taken for the handler's", async () => {
    @Controller()
    class AController {
      @Tool('Gets.') @Get('a') get() {}
    }
    const { call, logged } = await start({
      controllers: [AController],
      configure: (app) => app.use((_: unknown, res: any) => res.end('a page')),
    });
    assert.equal(await call('a_get'), MASKED);
    assert.match(logged.join(), /GET \/a was answered by middleware/);
  });
});
