// An app with auth middleware, a global roles guard, a whitelisting pipe, a redacting interceptor
// and an exception filter. Its handlers change nothing, and record what they were asked to do.
import { Body, Catch, Controller, createParamDecorator, Delete, Get } from '@nestjs/common';
import { HttpCode, HttpException, Injectable, Module, NotFoundException } from '@nestjs/common';
import { Param, Patch, Query, SetMetadata, UnauthorizedException } from '@nestjs/common';
import { ValidationPipe } from '@nestjs/common';
import type { ArgumentsHost, CallHandler, ExecutionContext } from '@nestjs/common';
import type { INestApplication, MiddlewareConsumer } from '@nestjs/common';
import { APP_FILTER, APP_GUARD, APP_INTERCEPTOR, Reflector } from '@nestjs/core';
import { Transform, Type } from 'class-transformer';
import { IsArray, IsBoolean, IsInt, IsOptional, IsString, ValidateBy } from 'class-validator';
import { map } from 'rxjs';
import { Tool } from 'toolhost';

export interface Effect {
  handler: string;
  user: string;
  values: unknown;
}

const Roles = (...roles: string[]) => SetMetadata('roles', roles);
const userOf = (context: ExecutionContext): string => {
  const request = context.switchToHttp().getRequest();
  return (request.raw ?? request).user;
};
const User = createParamDecorator((_, context) => userOf(context));

function signIn(req: any, _: unknown, next: () => void) {
  if (req.headers.authorization === 'stranger') throw new UnauthorizedException();
  req.user = req.headers.authorization;
  next();
}

@Injectable()
class RolesGuard {
  constructor(private readonly reflector: Reflector) {}
  canActivate(context: ExecutionContext) {
    const roles = this.reflector.get<string[] | undefined>('roles', context.getHandler());
    return !roles || roles.includes(userOf(context));
  }
}

const redact = {
  intercept: (_: unknown, next: CallHandler) =>
    next.handle().pipe(map((order) => order && { ...order, card: '****' })),
};

@Catch(HttpException)
class Problem {
  catch(error: HttpException, host: ArgumentsHost) {
    const response = host.switchToHttp().getResponse();
    const raw = response.raw ?? response;
    raw.writeHead(error.getStatus(), { 'content-type': 'application/problem+json' });
    raw.end(JSON.stringify({ title: error.name, detail: error.getResponse() }));
  }
}

class SearchDto {
  @IsOptional() @IsString() q?: string;
  @IsOptional() @Type(() => Number) @IsInt() limit?: number;
  @IsOptional() @Transform(({ value }) => value === 'true') @IsBoolean() open?: boolean;
}

class UpdateDto {
  @IsOptional() @Transform(({ value }) => `<${value}>`) @IsString() note?: string;
  @IsOptional()
  @IsInt()
  @ValidateBy({ name: 'isCheap', validator: { validate: (price) => price < 15 } })
  price?: number;
  @IsOptional() @IsArray() @IsString({ each: true }) tags?: string[];
}

export function appFor(effects: Effect[]) {
  function act(handler: string, user: string, values: { id?: string; dto?: object } = {}) {
    effects.push({ handler, user, values });
    if (values.id === 'broken') throw new Error('a secret failure');
    if (values.id === 'B2' && user === 'ann')
      throw new NotFoundException('You have no such order.');
    return { ...values, user, card: 'secret' };
  }

  @Controller('orders')
  class OrdersController {
    @Get('stats') stats(@User() user: string) {
      return act('stats', user);
    }
    @Delete('all') @Roles('admin') removeAll(@User() user: string) {
      act('removeAll', user);
    }
    @Tool('Searches.') @Get() search(@Query() dto: SearchDto, @User() user: string) {
      return act('search', user, { dto });
    }
    @Tool('Finds.') @Get(':id') find(@Param('id') id: string, @User() user: string) {
      return act('find', user, { id });
    }
    @Tool('Changes.')
    @Patch(':id')
    @Roles('agent', 'admin')
    update(@Param('id') id: string, @Body() dto: UpdateDto, @User() user: string) {
      return act('update', user, { id, dto });
    }
    @Tool('Removes.')
    @Delete(':id')
    @Roles('admin')
    @HttpCode(204)
    remove(@Param('id') id: string, @User() user: string) {
      act('remove', user, { id });
    }
  }

  @Module({ controllers: [OrdersController] })
  class OrdersModule {
    configure(consumer: MiddlewareConsumer) {
      consumer.apply(signIn).forRoutes(OrdersController);
    }
  }

  return {
    imports: [OrdersModule],
    providers: [
      { provide: APP_GUARD, useClass: RolesGuard },
      { provide: APP_INTERCEPTOR, useValue: redact },
      { provide: APP_FILTER, useClass: Problem },
    ],
    options: { routes: { headers: (user: string) => ({ authorization: user }) } },
    configure: (app: INestApplication) =>
      app
        .setGlobalPrefix('api')
        .useGlobalPipes(new ValidationPipe({ whitelist: true, transform: true })),
  };
}
