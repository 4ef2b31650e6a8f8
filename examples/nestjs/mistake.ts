import { Injectable, Module } from '@nestjs/common';
import { APP_GUARD, NestFactory } from '@nestjs/core';
import { Tool, ToolDefinitionError } from 'toolhost';
import { ToolHostModule } from 'toolhost/nestjs';
import { AuthGuard, Roles } from './auth';

// Do not copy this: no guard runs on a provider's tool, so this app does not start.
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

/** Tries to start an app that has `@Roles` on a provider's tool, and gives the reason why it cannot. */
export async function startUpError(): Promise<string> {
  try {
    const options = { logger: false, abortOnError: false } as const;
    await NestFactory.createApplicationContext(MistakenModule, options);
  } catch (error) {
    if (error instanceof ToolDefinitionError) return error.message;
    throw error;
  }
  throw new Error('The app started, though anyone could empty its cache.');
}
