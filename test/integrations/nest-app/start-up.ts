import { Controller, Get, Global, Injectable, Module, Scope, UseGuards } from '@nestjs/common';
import { forwardRef, Inject, SerializeOptions, SetMetadata } from '@nestjs/common';
import { ClassSerializerInterceptor, ParseIntPipe, UseFilters } from '@nestjs/common';
import { UseInterceptors, UsePipes, ValidationPipe } from '@nestjs/common';
import { APP_GUARD, NestFactory, Reflector } from '@nestjs/core';
import { configured, Param, prefixed, Tool, ToolHost } from 'toolhost';
import { ToolHostModule } from 'toolhost/nestjs';
import { failure, moduleOf, names, start } from './support.js';

const deny = { canActivate: () => false };
const globalDeny = { provide: APP_GUARD, useValue: deny };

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
  const { call } = await start({ providers: [Open, globalDeny] });
  return call('open');
}

export async function ignoredDecorators() {
  @Injectable({ scope: Scope.DEFAULT })
  class Decorated {
    constructor(@Inject(ToolHost) readonly host: ToolHost) {}
    @Tool('A.') @UseInterceptors({ intercept: (_, next) => next.handle() }) redacted() {}
    @Tool('B.') @UsePipes(new ValidationPipe({ groups: ['strict'] })) piped() {}
    @Tool('C.') @SerializeOptions({ excludePrefixes: ['_'] }) serialised() {}
    @Tool('Has nothing of Nest.') plain(@Param('n') _: number) {}
    @UsePipes(ParseIntPipe) notATool() {}
  }
  @UseInterceptors(ClassSerializerInterceptor)
  class Harmless {
    @Tool('D.') @UsePipes(ValidationPipe) validated() {}
    @Tool('E.') @UseFilters({ catch() {} }) filtered() {}
  }
  const warnings: string[] = [];
  process.on(
    'warning',
    ({ name, message }) => name === 'ToolhostWarning' && warnings.push(message),
  );
  const { host } = await start({ providers: [Harmless, globalDeny] });
  await new Promise(setImmediate);
  const { problems } = await failure({ providers: [Decorated] });
  return { problems, started: names(host), warnings };
}

export async function rolesOnProviders() {
  const Roles = Reflector.createDecorator<string[]>({ key: 'roles' });
  class Open {
    @Tool('A.') @Roles(['admin']) forAdmins() {}
  }
  @SetMetadata('roles', ['admin'])
  class ForAdmins {}
  class Heir extends ForAdmins {
    @Tool('B.') inherits() {}
  }
  const isEnabled = (role: unknown) => role === 'admin';
  class Checked {
    @Tool({ description: 'C.', isEnabled }) @Roles(['admin']) checked() {
      return 'ran';
    }
  }
  const withSources = (...sources: object[]) => ({
    imports: [ToolHostModule.forRoot({ sources })],
    providers: [globalDeny],
  });
  const guarded = configured(Open, { isEnabled });
  const { call } = await start({ providers: [Checked, globalDeny] });

  const late = await NestFactory.create(
    moduleOf({ imports: [ToolHostModule.forRoot()], providers: [Open] }),
    { logger: false, abortOnError: false },
  );
  late.useGlobalGuards(deny);
  return {
    problems: (await failure({ providers: [Open, Heir, Checked, globalDeny] })).problems,
    guardAddedInMain: await late.init().catch(({ problems }) => problems),
    withoutGuards: await failure({ providers: [Open] }),
    checked: [await call('checked', {}, 'admin'), await call('checked', {}, 'guest')],
    configured: await failure(withSources(guarded)),
    dropped: await failure(withSources(configured(Open, false))),
    oneOpenCopy: (await failure(withSources(guarded, prefixed('x_', Open)))).problems,
  };
}

export function providerInSources() {
  class Orders {
    @Tool('Refunds.') refund() {}
  }
  const sources = [prefixed('safe_', configured(new Orders(), { needsApproval: true }))];
  return failure({ imports: [ToolHostModule.forRoot({ sources })], providers: [Orders] });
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
