// Times the start of one generated app, in a new process, with or without toolhost.
import assert from 'node:assert/strict';
import { Body, Controller, Delete, Get, Module, Param, ParseIntPipe } from '@nestjs/common';
import { Patch, Post, Query, ValidationPipe } from '@nestjs/common';
import type { Type } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import '@nestjs/platform-express';
import {
  IsBoolean,
  IsEmail,
  IsIn,
  IsInt,
  IsOptional,
  IsString,
  Max,
  MaxLength,
} from 'class-validator';
import { serveProbe } from '../probe';

const ROUTES_PER_CONTROLLER = 5;

/** A module with one controller, which has DTO classes of its own. */
function resource(index: number): Type {
  class FilterDto {
    @IsOptional() @IsString() search?: string;
    @IsOptional() @IsIn(['open', 'closed']) status?: string;
    @IsOptional() @IsString() cursor?: string;
  }
  class CreateDto {
    @IsString() @MaxLength(80) name!: string;
    @IsEmail() email!: string;
    @IsInt() @Max(99) quantity!: number;
    @IsBoolean() isUrgent!: boolean;
    @IsOptional() @IsString({ each: true }) tags?: string[];
  }
  class UpdateDto {
    @IsOptional() @IsString() @MaxLength(80) name?: string;
    @IsOptional() @IsInt() @Max(99) quantity?: number;
  }
  @Controller(`things${index}`)
  class ThingsController {
    @Get() list(@Query() filter: FilterDto): object {
      return filter;
    }
    @Get(':id') find(@Param('id', ParseIntPipe) id: number): object {
      return { index, id };
    }
    @Post() create(@Body() dto: CreateDto): object {
      return dto;
    }
    @Patch(':id') update(@Param('id', ParseIntPipe) id: number, @Body() dto: UpdateDto): object {
      return { id, dto };
    }
    @Delete(':id') remove(@Param('id', ParseIntPipe) id: number): object {
      return { id };
    }
  }
  Object.defineProperty(ThingsController, 'name', { value: `Things${index}Controller` });
  @Module({ controllers: [ThingsController] })
  class ThingsModule {}
  return ThingsModule;
}

serveProbe(async (routes, side) => {
  const length = Number(routes) / ROUTES_PER_CONTROLLER;
  const modules = Array.from({ length }, (_, index) => resource(index));

  // Loading toolhost is part of what it adds.
  const start = performance.now();
  const nest = side === 'with' ? await import('toolhost/nestjs') : undefined;
  const tools = nest ? [nest.ToolHostModule.forRoot({ routes: { select: () => true } })] : [];
  @Module({ imports: [...tools, ...modules] })
  class AppModule {}
  const app = await NestFactory.create(AppModule, { logger: ['error'] });
  await app.useGlobalPipes(new ValidationPipe({ whitelist: true })).init();
  const ms = performance.now() - start;

  if (nest) {
    const host = app.get((await import('toolhost')).ToolHost);
    const { callTool } = await import('toolhost/testing');
    assert.equal(host.tools().length, Number(routes));
    const { content } = await callTool(host, `things${length - 1}_find`, { id: 7 });
    assert.equal(content, JSON.stringify({ index: length - 1, id: 7 }));
  }
  await app.close();
  return ms;
});
