// What a call's request has in common with one from the network: an address, headers and an end.
import assert from 'node:assert/strict';
import { setImmediate } from 'node:timers/promises';
import rateLimit from '@fastify/rate-limit';
import { Controller, Get, Header, HttpException, Ip, Post, Req, UseGuards } from '@nestjs/common';
import { ThrottlerGuard, ThrottlerModule } from '@nestjs/throttler';
import { IsInt } from 'class-validator';
import { Tool } from 'toolhost';
import { latch, MASKED, onEachPlatform, test } from './support.js';

onEachPlatform("a call's address", (start, platform) => {
  @Controller()
  class AController {
    @Tool('Says where.') @Get() where(@Ip() ip: string) {
      return ip;
    }
  }
  const principal = (user: string) => user;

  test("is the principal's own, so a throttler counts each user apart", async () => {
    @UseGuards(ThrottlerGuard)
    class BController extends AController {}
    const imports = [ThrottlerModule.forRoot([{ ttl: 60_000, limit: 1 }])];
    const { call } = await start({ imports, controllers: [BController], options: { principal } });
    assert.match(await call('b_where', {}, 'ann'), /^3fff:/);
    assert.match(await call('b_where', {}, 'ann'), /^Error: HTTP 429 \(Retry-After: \d+\)/);
    assert.match(await call('b_where', {}, 'bob'), /^3fff:/);
  });

  if (platform === 'fastify') {
    test("satisfies Fastify's rate limiter", async () => {
      // Nest 12 answers the limiter's own error with a 500, to any client.
      const errorResponseBuilder = () => new HttpException('Slow down.', 429);
      const { call } = await start({
        controllers: [AController],
        options: { principal },
        configure: (app) =>
          app.getHttpAdapter().getInstance().register(rateLimit, { max: 1, errorResponseBuilder }),
      });
      assert.match(await call('a_where', {}, 'ann'), /^3fff:/);
      assert.match(await call('a_where', {}, 'ann'), /^Error: HTTP 429/);
      assert.match(await call('a_where', {}, 'bob'), /^3fff:/);
    });
  }

  test('may come from the app, and is never a loopback one', async () => {
    const { call, logged } = await start({
      controllers: [AController],
      options: { routes: { address: async (ip) => ip } },
    });
    for (const ip of ['203.0.113.9', '2001:db8::1'])
      assert.equal(await call('a_where', {}, ip), ip);
    for (const ip of [
      undefined,
      '127.0.0.1',
      '127.9.9.9',
      '::1',
      '0:0:0:0:0:0:0:1',
      '::ffff:127.0.0.1',
    ])
      assert.match(await call('a_where', {}, ip), /^3fff:/);
    assert.equal(await call('a_where', {}, 'localhost'), MASKED);
    assert.match(logged.join(), /routes.address must return an IP address/);
  });
});

onEachPlatform("a call's headers", (start) => {
  test("may be an HTTP/2 request's", async () => {
    @Controller()
    class AController {
      @Tool('Says who.') @Get('a') who(@Req() req: any) {
        return `${req.url} ${req.headers.user}`;
      }
    }
    const headers = () => ({
      ':method': 'POST',
      ':path': '/chat',
      ':authority': 'a.test',
      user: 'ann',
    });
    const { call } = await start({ controllers: [AController], options: { routes: { headers } } });
    assert.equal(await call('a_who'), '/a ann');
  });

  test('in the response reach Claude only if they are one of four', async () => {
    class Row {
      @IsInt() id!: number;
    }
    @Controller()
    class AController {
      @Tool('Adds.') @Post() @Header('Location', 'https://u:p@a.test/rows/7?sig=s') add() {}
      @Tool({ description: 'Lists.', returns: Row })
      @Get()
      @Header('Link', '</rows?page_token=2&access_token=t&api_key=k>; rel="next"')
      @Header('X-Total-Count', '41')
      @Header('Set-Cookie', 'session=s')
      list() {
        return [{ id: 1, cost: 5 }];
      }
      @Tool('Is down.') @Get('down') @Header('Retry-After', '9') down() {
        throw new HttpException('secret', 503);
      }
      @Tool('Waits.') @Get('wait') @Header('Retry-After', '30') wait() {
        throw new HttpException({ why: 'busy' }, 429);
      }
    }
    const { call } = await start({ controllers: [AController] });
    const blocks = (...texts: string[]) => texts.map((text) => ({ type: 'text', text }));
    assert.deepEqual(await call('a_add'), blocks('HTTP 201\nLocation: https://a.test/rows/7'));
    assert.deepEqual(
      await call('a_list'),
      blocks('HTTP 200\nLink: </rows?page_token=2>; rel="next"\nX-Total-Count: 41', '[{"id":1}]'),
    );
    assert.equal(await call('a_down'), 'Error: HTTP 503 (Retry-After: 9)');
    assert.equal(await call('a_wait'), 'Error: HTTP 429 (Retry-After: 30): {"why":"busy"}');
  });
});

onEachPlatform('closing the app', (start, platform) => {
  test('a 503 from before the handler is told as a call that did not run', async () => {
    @Controller()
    class AController {
      @Tool('Writes.') @Post() write() {}
    }
    const shed = (_: unknown, res: any) => res.writeHead(503, { 'retry-after': '5' }).end('secret');
    const { call } = await start({ controllers: [AController], configure: (app) => app.use(shed) });
    assert.match(
      await call('a_write'),
      /did not run: the app is not taking requests now \(Retry-After: 5\)\.$/,
    );
  });

  for (const listens of [false, true]) {
    test(`waits for a call, and later ones do not run, ${listens ? 'with' : 'without'} a port`, async () => {
      const log: string[] = [];
      const [began, closing, released] = [latch(), latch(), latch()];
      @Controller()
      class AController {
        @Tool('Writes twice.') @Post() async write() {
          log.push('first');
          began.open();
          await released.opened;
          log.push('second');
          return 'written';
        }
        beforeApplicationShutdown = closing.open;
        onApplicationShutdown() {
          log.push('closed');
        }
      }
      const { app, call } = await start({
        controllers: [AController],
        configure(nest) {
          if (platform === 'fastify')
            nest
              .getHttpAdapter()
              .getInstance()
              .addHook('onClose', async () => void log.push('closed'));
        },
      });
      if (listens) await app.listen(0, '127.0.0.1');
      const running = call('a_write');
      await began.opened;
      const closed = app.close();
      await closing.opened;
      for (let turn = 0; turn < 20; turn++) await setImmediate();
      const during = await call('a_write');
      released.open();
      assert.equal(await running, 'written');
      await closed;
      assert.deepEqual(log.slice(0, 3), ['first', 'second', 'closed']);
      for (const result of [during, await call('a_write')])
        assert.equal(result, 'Error: The call did not run: the app is shutting down.');
    });
  }
});
