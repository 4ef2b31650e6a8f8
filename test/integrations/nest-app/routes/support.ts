import { createRequire } from 'node:module';
import { afterEach, describe, it } from 'node:test';
import type { INestApplication, ModuleMetadata } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { ExpressAdapter } from '@nestjs/platform-express';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { ToolHost } from 'toolhost';
import { ToolHostModule, type ToolHostModuleOptions } from 'toolhost/nestjs';
import { callTool } from 'toolhost/testing';
import { moduleOf } from '../support.js';

export type Platform = 'express' | 'fastify';

export const MASKED = 'Error: The tool failed because of an internal error.';
const fromApp = createRequire(`${process.cwd()}/`);
export const nestMajor = parseInt(fromApp('@nestjs/core/package.json').version);

interface Setup extends ModuleMetadata {
  options?: ToolHostModuleOptions<any>;
  adapterOptions?: object;
  adapter?: () => ExpressAdapter;
  /** What an app does in main.ts, before it starts. */
  configure?: (app: INestApplication) => unknown;
}

/** Declares a test. The runner waits for it, so nothing else has to. */
export function test(title: string, body: () => Promise<void>) {
  void it(title, body);
}

/** Declares the same tests for Express and for Fastify. `start` gives an app that does not listen. */
export function onEachPlatform(
  title: string,
  tests: (start: (setup: Setup) => ReturnType<typeof startOn>, platform: Platform) => void,
) {
  for (const platform of ['express', 'fastify'] as const) {
    void describe(`${title}, on ${platform}`, () => {
      const apps: INestApplication[] = [];
      afterEach(() => Promise.all(apps.splice(0).map((app) => app.close())));
      tests(async (setup) => {
        const started = await startOn(platform, setup);
        apps.push(started.app);
        return started;
      }, platform);
    });
  }
}

async function startOn(platform: Platform, setup: Setup) {
  const { options, adapter, adapterOptions, configure, imports = [], ...metadata } = setup;
  const logged: string[] = [];
  const logger = { log() {}, warn() {}, error: (text: unknown) => logged.push(String(text)) };
  const tools = ToolHostModule.forRoot({ routes: {}, ...options });
  const app = await NestFactory.create(
    moduleOf({ ...metadata, imports: [tools, ...imports] }),
    platform === 'express'
      ? (adapter?.() ?? new ExpressAdapter())
      : new FastifyAdapter(adapterOptions),
    { logger, abortOnError: false },
  );
  await configure?.(app);
  await app.init();
  const host = app.get<ToolHost<any>>(ToolHost);
  const call = async (name: string, input = {}, context?: unknown) =>
    (await callTool(host, name, input, { context })).content as string;
  const json = async (...args: Parameters<typeof call>) => {
    const text = await call(...args);
    return text.startsWith('Error') ? text : JSON.parse(text);
  };
  const schemaOf = (name: string) =>
    host.tools().find((tool) => tool.name === name)!.input_schema as any;
  return { app, host, call, json, schemaOf, logged };
}

/** A promise, and the function that resolves it. */
export function latch() {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { open, opened };
}

/** The part of a set-up that chooses a query parser. The extended one is qs. */
export function withQueryParser(
  platform: Platform,
  parser: 'simple' | 'extended' | ((query: string) => object),
): Setup {
  if (platform === 'express')
    return { adapter: () => new ExpressAdapter(fromApp('express')().set('query parser', parser)) };
  if (parser === 'simple') return {};
  const querystringParser =
    parser === 'extended' ? (query: string) => fromApp('qs').parse(query) : parser;
  return {
    adapterOptions:
      nestMajor > 10 ? { routerOptions: { querystringParser } } : { querystringParser },
  };
}
