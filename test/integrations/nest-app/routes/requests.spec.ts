import assert from 'node:assert/strict';
import { AsyncLocalStorage } from 'node:async_hooks';
import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { Body, Controller, createParamDecorator, Get, Header, Headers } from '@nestjs/common';
import {
  HttpCode,
  HttpException,
  Inject,
  Ip,
  Post,
  Query,
  Redirect,
  Req,
  Res,
} from '@nestjs/common';
import { Scope, StreamableFile, UseGuards } from '@nestjs/common';
import { REQUEST } from '@nestjs/core';
import { IsInt } from 'class-validator';
import { Tool } from 'toolhost';
import { toolUse } from 'toolhost/testing';
import { latch, MASKED, onEachPlatform, test } from './support.js';

const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==',
  'base64',
);
const PDF = Buffer.from('%PDF-1.4\n%%EOF\n');

onEachPlatform('the request', (start, platform) => {
  test("carries the user's headers to request scope and custom decorators", async () => {
    const User = createParamDecorator((_, ctx) => ctx.switchToHttp().getRequest().headers.user);
    @Controller({ scope: Scope.REQUEST })
    class MeController {
      constructor(@Inject(REQUEST) private readonly request: any) {}
      @Tool('Says who.') @Get('me') who(@User() user: string, @Headers('user') header: string) {
        return [user, header, this.request.headers.user].join();
      }
    }
    const { call, schemaOf } = await start({
      controllers: [MeController],
      options: { routes: { headers: async (user) => ({ user }) } },
    });
    assert.deepEqual(schemaOf('me_who').properties, {});
    const results = await Promise.all(['a', 'b'].map((user) => call('me_who', {}, user)));
    assert.deepEqual(results, ['a,a,a', 'b,b,b']);
  });

  test("has no local address or host, and takes none of the chat request's framing", async () => {
    @Controller()
    class AController {
      @Tool('Echoes.')
      @Post('a')
      echo(@Ip() ip: string, @Req() req: any, @Body('text') text: string) {
        (req.raw ?? req).setTimeout(1000);
        return { ip, address: req.socket.remoteAddress, host: req.hostname, text };
      }
    }
    const chatHeaders = { 'Content-Length': '2', 'content-encoding': 'gzip', expect: 'nothing' };
    const { json } = await start({
      controllers: [AController],
      options: { routes: { headers: () => chatHeaders } },
    });
    const { ip, ...rest } = await json('a_echo', { text: 'é😀' });
    assert.match(ip, /^3fff:/);
    assert.deepEqual(rest, {
      address: ip,
      host: 'toolhost.invalid',
      text: 'é😀',
    });
  });

  test("does not see its caller's AsyncLocalStorage, nor an earlier call's", async () => {
    const storage = new AsyncLocalStorage<string>();
    @Controller()
    class AController {
      @Tool('Gets.') @Get('a') get() {
        return storage.getStore() ?? 'nobody';
      }
      @Tool('Posts.') @Post('a') post(@Body('text') _: string) {
        return storage.getStore() ?? 'nobody';
      }
    }
    const { call } = await start({
      controllers: [AController],
      options: { routes: { headers: (user) => ({ user }) } },
      configure: (app) =>
        app.use((req: any, _: unknown, next: () => void) => {
          if (req.headers.user) storage.enterWith(req.headers.user);
          next();
        }),
    });
    assert.equal(await call('a_get', {}, 'first'), 'first');
    assert.equal(await storage.run('admin', () => call('a_get')), 'nobody');
    assert.equal(await storage.run('admin', () => call('a_post', { text: 'x' })), 'nobody');
  });

  if (platform === 'fastify') {
    test('reaches a server that speaks only HTTP/2', async () => {
      @Controller()
      class AController {
        @Tool('Gets.') @Get('a') get() {
          return 'got';
        }
      }
      const { call } = await start({ controllers: [AController], adapterOptions: { http2: true } });
      assert.equal(await call('a_get'), 'got');
    });
  }

  test('is still answered in beforeApplicationShutdown', async () => {
    const results: string[] = [];
    @Controller()
    class AController {
      @Tool('Gets.') @Get('a') get() {
        return 'got';
      }
      async beforeApplicationShutdown() {
        results.push(await call('a_get'));
      }
    }
    const { app, call } = await start({ controllers: [AController] });
    await app.close();
    assert.deepEqual(results, ['got']);
  });

  test('ends at a timeout and at an abort', async () => {
    let [began, closed] = [latch(), latch()];
    @Controller()
    class AController {
      @Tool({ description: 'Hangs.', timeoutMs: 300 }) @Get('a') hang(@Res() res: any) {
        (res.raw ?? res).on('close', closed.open);
        began.open();
      }
    }
    const { call, host } = await start({ controllers: [AController] });
    assert.match(await call('a_hang'), /timed out after 300 ms/);
    await closed.opened;

    [began, closed] = [latch(), latch()];
    const abort = new AbortController();
    void began.opened.then(() => abort.abort());
    const { content } = await host.dispatch(toolUse('a_hang'), { signal: abort.signal });
    assert.match(content as string, /was aborted/);
    await closed.opened;
  });

  test('does not start its handler if it was aborted in middleware', async () => {
    const abort = new AbortController();
    let passed = 0;
    @Controller()
    class AController {
      @Tool('Counts.') @Get('a') @UseGuards({ canActivate: () => ++passed > 0 }) count() {}
    }
    const { call, host } = await start({
      controllers: [AController],
      configure: (app) =>
        app.use((_: unknown, __: unknown, next: () => void) => (abort.abort(), next())),
    });
    await host.dispatch(toolUse('a_count'), { signal: abort.signal });
    await call('a_count');
    assert.equal(passed, 1);
  });
});

onEachPlatform('the response', (start) => {
  class Summary {
    @IsInt() id!: number;
  }
  @Controller()
  class AController {
    @Tool({ description: 'Lists.', returns: Summary }) @Get('list') list() {
      return [{ id: 1, cost: 5 }];
    }
    @Tool({ description: 'Is long.', maxResultChars: 100 }) @Get('long') long() {
      return 'x'.repeat(200_000);
    }
    @Tool('Is empty.') @Post('empty') @HttpCode(204) empty() {}
    @Tool({ description: 'Fails.', returns: Summary, maxResultChars: 100 })
    @Post('fail')
    fail(@Body('status') status: number, @Body('why') why: string) {
      throw new HttpException({ message: 'No.', errors: [why] }, status);
    }
    @Tool('Redirects.') @Get('moved') @Redirect('/list') moved() {}
    @Tool('Draws.') @Get('png') png() {
      return new StreamableFile(PNG);
    }
    @Tool('Prints.') @Get('pdf') pdf() {
      return new StreamableFile(Readable.from([PDF]), { type: 'application/pdf' });
    }
    @Tool('Exports.') @Get('csv') @Header('content-type', 'text/csv; charset=iso-8859-1') csv() {
      return new StreamableFile(Buffer.from('café', 'latin1'));
    }
    @Tool('Mislabels.') @Get('odd') @Header('content-type', 'text/csv; charset=binary') odd() {
      return new StreamableFile(Buffer.from('a,b'));
    }
    @Tool('Searches.') @Get('search') search(@Query('q') q: string) {
      return q.length;
    }
    @Tool('Counts.') @Get('big') @Header('content-type', 'application/json') big() {
      return '{"id":12345678901234567891,"n":[-7,0.12345678901234568],"s":"\\" 12345678901234567891"}';
    }
    @Tool('Squeezes.') @Get('gzip') @Header('content-encoding', 'gzip') gzip() {
      return new StreamableFile(gzipSync('text'), { type: 'text/plain' });
    }
    @Tool('Packs.') @Get('zip') zip() {
      return new StreamableFile(Buffer.from([0x50, 0x4b, 0xff]), { type: 'application/zip' });
    }
    @Tool('Never ends.') @Get('endless') endless() {
      const read = function (this: Readable) {
        this.push(Buffer.alloc(1 << 20));
      };
      return new StreamableFile(new Readable({ read }));
    }
    @Tool({ description: 'Stops halfway.', timeoutMs: 10_000 }) @Get('half') half(@Res() res: any) {
      const raw = res.raw ?? res;
      raw.writeHead(200, { 'content-type': 'text/plain' }).write('half', () => raw.destroy());
    }
    @Tool('Hangs up.') @Get('cut') cut(@Req() req: any) {
      req.socket.destroy();
    }
  }
  const controllers = [AController];

  test('a 2xx body is the result, under returns and the cap', async () => {
    const { call } = await start({ controllers });
    assert.equal(await call('a_list'), '[{"id":1}]');
    assert.match(await call('a_long'), /^x{50,99}… \[[\d,]+ more characters left out]$/);
    assert.equal(await call('a_empty'), '(no output)');
    assert.equal(await call('a_csv'), 'café');
    assert.equal(
      await call('a_odd'),
      'Error: The route did run, but its response could not be sent: the charset of text/csv; charset=binary is not known.',
    );
    assert.equal(
      await call('a_big'),
      '{"id":"12345678901234567891","n":[-7,0.12345678901234568],"s":"\\" 12345678901234567891"}',
    );
  });

  test('a URL that is too long for the server gets an error that says so', async () => {
    const { call } = await start({ controllers });
    assert.equal(await call('a_search', { q: 'x'.repeat(10_000) }), '10000');
    for (const length of [20_000, 2_000_000]) {
      assert.match(await call('a_search', { q: 'x'.repeat(length) }), /^Error: HTTP 431: The URL/);
    }
  });

  test('an image or a PDF becomes a block, and another file an error', async () => {
    const { call } = await start({ controllers });
    const source = (media_type: string, bytes: Buffer) => ({
      type: 'base64',
      media_type,
      data: bytes.toString('base64'),
    });
    assert.deepEqual(await call('a_png'), [{ type: 'image', source: source('image/png', PNG) }]);
    assert.deepEqual(await call('a_pdf'), [
      { type: 'document', source: source('application/pdf', PDF) },
    ]);
    assert.match(await call('a_zip'), /did run, but .* of type application\/zip/);
    assert.match(await call('a_gzip'), /did run, but .* compressed with gzip/);
    assert.match(await call('a_endless'), /did run, but .* over 32,000,000 bytes/);
  });

  test('a 4xx is shown whole, a redirect is not followed, and a 5xx is masked', async () => {
    const { call, logged } = await start({ controllers });
    assert.equal(
      await call('a_fail', { status: 409, why: 'taken' }),
      'Error: HTTP 409: {"message":"No.","errors":["taken"]}',
    );
    assert.ok((await call('a_fail', { status: 400, why: 'x'.repeat(500) })).length <= 100);
    assert.match(await call('a_moved'), /^Error: HTTP 302: .* to \/list was not followed/);
    assert.deepEqual(logged, []);
    assert.equal(await call('a_fail', { status: 503, why: 'secret' }), MASKED);
    assert.match(logged.join(), /a_fail .* HTTP 503: .*secret/);
    assert.equal(await call('a_cut'), MASKED);
    assert.equal(await call('a_half'), MASKED);
  });
});
