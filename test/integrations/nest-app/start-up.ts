import { Controller, Get, Global, Injectable, Module, Scope, UseGuards } from '@nestjs/common';
import { forwardRef, Inject, SerializeOptions, SetMetadata } from '@nestjs/common';
import { UseInterceptors, UsePipes, ValidationPipe } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { configured, Param, prefixed, Tool, ToolHost } from 'toolhost';
import { ToolHostModule } from 'toolhost/nestjs';
import { failure, moduleOf, names, start } from './support.js';

const deny = { canActivate: () => false };

class Slow {
  @Tool('Comes late.') slow() {
    return 'x'.repeat(500);
  }
}
const slow = {
  provide: Slow,
  useFactory: () => new Promise((resolve) => setImmediate(() => resolve(new Slow()))),
};

export async function hostInProviders() {
  const seen: Record<string, string[]> = {};
  @Injectable()
  class Lister {
    constructor(private readonly host: ToolHost) {}
    onModuleInit() {
      seen.ordinary = names(this.host);
    }
    @Tool('Lists the tools.') list() {
      return names(this.host).join();
    }
  }
  // Imported first, and global, so that its hook runs before ToolHostModule's.
  @Global()
  @Module({})
  class Earliest {
    constructor(private readonly host: ToolHost) {}
    onModuleInit() {
      seen.earliest = names(this.host);
    }
  }
  @Injectable({ scope: Scope.REQUEST })
  class PerRequest {}
  @Injectable()
  class NeverMadeAtStart {
    constructor(readonly dependency: PerRequest) {}
  }
  @Injectable()
  class Hen {
    constructor(@Inject(forwardRef(() => Egg)) readonly egg: object) {}
  }
  @Injectable()
  class Egg {
    constructor(@Inject(forwardRef(() => Hen)) readonly hen: object) {}
  }
  const { host, call } = await start({
    imports: [Earliest, ToolHostModule.forRoot(), moduleOf({ providers: [Hen, Egg] })],
    providers: [Lister, slow, PerRequest, NeverMadeAtStart, { provide: 'a', useExisting: Lister }],
  });
  return { ...seen, called: await call('list'), isHost: host instanceof ToolHost };
}

export function hostInConstructor() {
  @Injectable()
  class Hasty {
    constructor(host: ToolHost) {
      host.tools();
    }
  }
  return failure({ providers: [Hasty, slow] });
}

export async function asyncOptions() {
  @Injectable()
  class Config {
    maxResultChars = 100;
    constructor(readonly host: ToolHost) {}
  }
  const root = ToolHostModule.forRootAsync({
    imports: [moduleOf({ providers: [Config], exports: [Config] })],
    inject: [Config],
    useFactory: async ({ maxResultChars }: Config) => ({ maxResultChars }),
  });
  const { call } = await start({ imports: [root], providers: [slow] });
  return call('slow');
}

export function definitionErrors() {
  class OnMethod {
    @UseGuards(deny) @Tool('A.') a() {}
    @Tool('Is not guarded.') open() {}
    @UseGuards(deny) notATool() {}
  }
  @UseGuards(deny)
  class OnClass {
    @Tool('B.') b() {}
  }
  @UseGuards(deny)
  class GuardedParent {}
  @Injectable({ scope: Scope.REQUEST })
  class Heir extends GuardedParent {
    @Tool('C.') c() {}
  }
  class Parent {
    @Tool('D.') @UseGuards(deny) d() {}
  }
  class Overrider extends Parent {
    override d() {}
  }
  @Tool('E.')
  class ClassTool {
    @UseGuards(deny) run() {}
  }
  class Vague {
    @Tool('F.') f(@Param('list') list: string[]) {
      return list;
    }
  }
  @Controller()
  class Routes {
    @Tool('G.') g() {}
  }
  return failure({
    providers: [OnMethod, OnClass, Heir, Overrider, ClassTool, Vague],
    controllers: [Routes],
  });
}

export async function providedTwice() {
  @Injectable()
  class Single {
    @Tool('A.') a() {}
  }
  @Injectable({ scope: Scope.REQUEST })
  class Scoped {
    @Tool('B.') b() {}
  }
  const providers = [Single, Scoped];
  return failure({ imports: [ToolHostModule.forRoot(), moduleOf({ providers })], providers });
}

export async function globalGuard() {
  class Open {
    @Tool('Runs.') open() {
      return 'ran';
    }
  }
  const { call } = await start({ providers: [Open, { provide: APP_GUARD, useValue: deny }] });
  return call('open');
}

export async function ignoredDecorators() {
  @Injectable({ scope: Scope.DEFAULT })
  class Decorated {
    constructor(@Inject(ToolHost) readonly host: ToolHost) {}
    @Tool('A.') @UseInterceptors({ intercept: (_, next) => next.handle() }) redacted() {}
    @Tool('B.') @UsePipes(ValidationPipe) piped() {}
    @Tool('C.') @SerializeOptions({ groups: ['staff'] }) serialised() {}
    @Tool('D.') @SetMetadata('roles', ['admin']) forAdmins() {}
    @Tool('Has nothing of Nest.') plain(@Param('n') _: number) {}
    @UsePipes(ValidationPipe) notATool() {}
  }
  @SetMetadata('roles', ['admin'])
  class ForAdmins {}
  class Heir extends ForAdmins {
    @Tool('E.') inherits() {}
  }
  const warnings: string[] = [];
  process.on(
    'warning',
    ({ name, message }) => name === 'ToolhostWarning' && warnings.push(message),
  );
  async function warningsWith(...more: { provide: string; useValue: object }[]) {
    await start({ providers: [Decorated, Heir, ...more] });
    await new Promise(setImmediate);
    return warnings.splice(0);
  }
  return {
    withoutGuards: await warningsWith(),
    withGuards: await warningsWith({ provide: APP_GUARD, useValue: deny }),
  };
}

export async function extraSources() {
  class Rates {
    region = 'none';
    @Tool('Gives the rate.') rate() {
      return this.region;
    }
  }
  class Guarded {
    @Tool('A.') @UseGuards(deny) a() {}
  }
  class Wrapped {
    @Tool('B.') @UseGuards(deny) b() {}
  }
  @Controller()
  class Routes {
    @Tool('C.') @Get() c() {}
  }
  const root = ToolHostModule.forRootAsync({
    imports: [
      moduleOf({ providers: [{ provide: 'region', useValue: 'eu' }], exports: ['region'] }),
    ],
    inject: ['region'],
    useFactory: async (region: string) => ({
      sources: [prefixed('eu_', Object.assign(new Rates(), { region })), Rates],
    }),
  });
  const { call } = await start({ imports: [root], providers: [slow] });
  const wrong = ToolHostModule.forRoot({
    sources: [new Guarded(), undefined!, prefixed('x_', [configured(Wrapped, {})]), new Routes()],
  });
  return {
    results: {
      slow: (await call('slow')).length,
      eu_rate: await call('eu_rate'),
      rate: await call('rate'),
    },
    problems: (await failure({ imports: [wrong] })).problems,
  };
}
