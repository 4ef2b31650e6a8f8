import { Module, type ModuleMetadata } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { ToolHost } from 'toolhost';
import { ToolHostModule } from 'toolhost/nestjs';
import { callTool } from 'toolhost/testing';

export function moduleOf(metadata: ModuleMetadata) {
  @Module(metadata)
  class TestModule {}
  return TestModule;
}

/** Starts an app, with `forRoot()` unless it has imports of its own. */
export async function start(metadata: ModuleMetadata) {
  const logged: string[] = [];
  const logger = {
    log() {},
    warn() {},
    error: (...parts: unknown[]) => logged.push(parts.join(' ')),
  };
  const root = moduleOf({ imports: [ToolHostModule.forRoot()], ...metadata });
  const app = await NestFactory.createApplicationContext(root, { logger, abortOnError: false });
  const host = app.get<ToolHost>(ToolHost);
  const call = async (name: string, input = {}, context?: unknown) =>
    (await callTool(host, name, input, { context })).content;
  return { app, host, call, logged };
}

export function names(host: ToolHost) {
  return host.tools().map(({ name }) => name);
}

/** Why an app does not start. */
export function failure(metadata: ModuleMetadata) {
  return start(metadata).then(
    () => 'It started.',
    ({ name, message, problems }) => (problems ? { name, problems } : message),
  );
}

/** Lets nobody go on until `count` have come, so that calls are sure to overlap. */
export function meeting(count: number) {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => (open = resolve));
  return () => {
    if (--count === 0) open();
    return opened;
  };
}
