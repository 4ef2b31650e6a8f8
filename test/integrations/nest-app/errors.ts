import { BadRequestException, HttpException, NotFoundException } from '@nestjs/common';
import { InternalServerErrorException } from '@nestjs/common';
import { Exclude, Expose } from 'class-transformer';
import { Param, Tool, ToolError } from 'toolhost';
import { ToolHostModule, type ToolHostModuleOptions } from 'toolhost/nestjs';
import { start } from './support.js';

const thrown: Record<string, Error> = {
  notFound: new NotFoundException('No such order.'),
  list: new BadRequestException(['a is too long', 'b is missing']),
  body: new HttpException({ code: 'LOCKED' }, 423),
  withErrors: new HttpException({ message: 'Invalid.', errors: [{ field: 'a' }] }, 400),
  toolError: new ToolError('Try later.'),
  serverError: new InternalServerErrorException('secret one'),
  plain: new Error('secret two'),
};

class Thrower {
  @Tool('Throws.') fail(@Param('kind') kind: string) {
    throw thrown[kind];
  }
}

async function failEachWay(options?: ToolHostModuleOptions) {
  const imports = [ToolHostModule.forRoot(options)];
  const { call, logged } = await start({ imports, providers: [Thrower] });
  const shown: Record<string, unknown> = {};
  for (const kind of Object.keys(thrown)) shown[kind] = await call('fail', { kind });
  return { shown, logged };
}

export async function errorBodies() {
  class Account {
    id = 1n;
    @Exclude() hash = 'secret';
    @Expose({ groups: ['staff'] }) note = 'late payer';
  }
  class Unreadable {
    @Expose() get total(): number {
      throw new Error('secret getter');
    }
  }
  const bodies: Record<string, object> = {
    whole: new Account(),
    nested: { existing: new Account() },
    listed: [{ target: new Account() }],
    wrapped: new Error('Not a date.'),
    inner: { message: 'Not saved.', errors: [new Error('secret cause')] },
    unreadable: new Unreadable(),
  };
  class Refuser {
    @Tool('Refuses.') refuse(@Param('kind') kind: string) {
      throw new BadRequestException(bodies[kind]);
    }
  }
  const root = ToolHostModule.forRoot<string>({ resultGroups: (role) => [role] });
  const { call, logged } = await start({ imports: [root], providers: [Refuser] });
  const shown: Record<string, unknown> = {};
  for (const kind of Object.keys(bodies)) shown[kind] = await call('refuse', { kind }, 'guest');
  return { shown, toStaff: await call('refuse', { kind: 'whole' }, 'staff'), logged };
}

export async function errors() {
  const onError = (error: unknown) =>
    (error === thrown.plain || error === thrown.list) && new ToolError('In our words.');
  const warned: unknown[] = [];
  const { logged } = await failEachWay({
    onWarning: ({ code, message, error }) => warned.push([code, message, (error as Error).message]),
  });
  return {
    withOnWarning: { logged, warned },
    byDefault: await failEachWay(),
    withHook: await failEachWay({ onError }),
    unmasked: await failEachWay({ maskErrors: false }),
  };
}
