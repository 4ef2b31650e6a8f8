import { Inject, Injectable, Scope } from '@nestjs/common';
import { REQUEST } from '@nestjs/core';
import { Param, Tool } from 'toolhost';
import { ToolHostModule } from 'toolhost/nestjs';
import { meeting, moduleOf, names, start } from './support.js';

export async function providerKinds() {
  @Injectable()
  class Base {
    @Tool('Inherited.') inherited() {
      return this.constructor.name;
    }
    @Tool('Overridden.') overridden() {
      return 'parent';
    }
  }
  class Child extends Base {
    override overridden() {
      return 'child';
    }
  }
  class Made {
    constructor(private readonly text: string) {}
    @Tool('From a factory.') made() {
      return this.text;
    }
  }
  class Given {
    @Tool('From a value.') given() {
      return 'value';
    }
  }
  @Injectable()
  class Counter {
    calls = 0;
    @Tool('Counts.') count() {
      return ++this.calls;
    }
  }
  const { app, host, call } = await start({
    providers: [
      { provide: Base, useClass: Child },
      { provide: 'made', useFactory: async () => new Made('factory') },
      { provide: Symbol('given'), useValue: new Given() },
      Counter,
      { provide: 'alias', useExisting: Counter },
      { provide: 'handed on', inject: [Counter], useFactory: (counter: Counter) => counter },
      ...[null, 5, 'text', Given, Object.create(null), []].map((useValue) => ({
        provide: Symbol('no tools'),
        useValue,
      })),
    ],
  });
  const results: Record<string, unknown> = {};
  for (const name of names(host)) results[name] = await call(name);
  return { results, singletonCalls: app.get(Counter).calls };
}

export async function classTools() {
  const meet = meeting(2);
  let made = 0;
  @Injectable()
  class Rates {
    serial = ++made;
  }
  @Injectable({ scope: Scope.TRANSIENT })
  class Units {
    name = 'cents';
  }
  @Tool('Converts.')
  @Injectable()
  class Convert {
    @Param() amount!: number;
    @Inject(Units) units!: Units;
    constructor(private readonly rates: Rates) {}
    async run() {
      await meet();
      return `${this.amount} ${this.units.name} at rates ${this.rates.serial}`;
    }
  }
  @Tool('Greets.')
  class Greet {
    @Param() word!: string;
    constructor(@Inject(REQUEST) private readonly user: string) {}
    run() {
      return `${this.word}, ${this.user}`;
    }
  }
  // Rates and Units are not exported.
  const feature = moduleOf({ providers: [Rates, Units, Convert, Greet] });
  const { host, call } = await start({ imports: [ToolHostModule.forRoot(), feature] });
  return {
    parameters: host.tools().map((tool) => Object.keys(tool.input_schema.properties as object)),
    results: await Promise.all([
      call('convert', { amount: 1 }),
      call('convert', { amount: 2 }),
      call('greet', { word: 'Hi' }, 'one'),
      call('greet', { word: 'Bye' }, 'two'),
    ]),
  };
}

export async function scopes() {
  const context = Object.freeze({ user: 'one' });
  @Injectable()
  class Current {
    constructor(@Inject(REQUEST) readonly request: typeof context | undefined) {}
  }
  @Injectable({ scope: Scope.REQUEST })
  class Declared {
    calls = 0;
    @Tool('Counts.') declared() {
      return ++this.calls;
    }
  }
  @Injectable({ scope: Scope.TRANSIENT })
  class Transient {
    calls = 0;
    @Tool('Counts.') transient() {
      return ++this.calls;
    }
  }
  @Injectable()
  class Bubbled {
    constructor(private readonly current: Current) {}
    @Tool('Tells what REQUEST is.') bubbled() {
      return this.current.request === context ? 'the context' : typeof this.current.request;
    }
  }
  class Made {
    constructor(private readonly user: string) {}
    @Tool('Tells the user.') made() {
      return this.user;
    }
  }
  class Stricter extends Made {
    @Tool({ needsApproval: true }) override made() {
      return 'ran without approval';
    }
  }
  const make = ({ user }: { user: string }) =>
    user === 'sub' ? new Stricter(user) : new Made(user);
  const { call, logged } = await start({
    providers: [
      Current,
      Declared,
      Transient,
      Bubbled,
      { provide: 'alias', useExisting: Bubbled },
      { provide: Made, inject: [REQUEST], useFactory: make },
    ],
  });
  return {
    declared: [await call('declared', {}, context), await call('declared', {}, context)],
    transient: [await call('transient'), await call('transient')],
    bubbled: [await call('bubbled', {}, context), await call('bubbled')],
    made: [await call('made', {}, context), await call('made', {}, { user: 'two' })],
    subclass: [await call('made', {}, { user: 'sub' }), ...logged],
  };
}
