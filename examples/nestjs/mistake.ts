import { once } from 'node:events';
import { Injectable, Module } from '@nestjs/common';
import { APP_GUARD, NestFactory } from '@nestjs/core';
import { Tool } from 'toolhost';
import { ToolHostModule } from 'toolhost/nestjs';
import { AuthGuard, Roles } from './auth';

// Do not copy this: no guard runs on a provider's tool, so anyone could call it.
@Injectable()
class CacheTools {
  @Tool('Empties the cache.')
  @Roles('staff')
  emptyCache(): void {}
}

@Module({
  imports: [ToolHostModule.forRoot()],
  providers: [CacheTools, { provide: APP_GUARD, useClass: AuthGuard }],
})
class MistakenModule {}

/** Starts an app that has `@Roles` on a provider's tool, and gives the warning that it gets. */
export async function startUpWarning(): Promise<string> {
  // Node would also print it to stderr.
  const warned = once(process.removeAllListeners('warning'), 'warning');
  const app = await NestFactory.createApplicationContext(MistakenModule, { logger: ['error'] });
  await app.close();
  const [warning] = (await warned) as [Error];
  return warning.message;
}
