import { isObject } from '../../core';
import type { Conversations, ToolHost } from '../../index';
import { hostOfChat, isConversations, isToolHost, WHEN_COMPLETE } from '../../internal';
import type { LoadedModule } from './loaded-module';
import { UsageError } from '../usage-error';

/** The part of a Nest app that the command uses, so that it need not load Nest itself. */
interface NestApp {
  init(): Promise<unknown>;
  close(): Promise<void>;
  container: { getModules(): Map<string, { providers: Map<unknown, { instance: unknown }> }> };
}

/** Whether a value is a Nest app or application context. */
export function isNestApp(value: unknown): value is NestApp {
  return isObject(value) && typeof value.init === 'function' && isObject(value.container);
}

/** Starts an app without listening on a port, unless it has started, and finds its host. */
export async function startNestApp(app: NestApp, modulePath: string): Promise<LoadedModule> {
  // `app.get` would end the process if the token is missing, and cannot find a subclass.
  const provided = [...app.container.getModules().values()].flatMap(({ providers }) =>
    [...providers.values()].map(({ instance }) => instance),
  );
  const hosts = provided.filter(isToolHost) as ToolHost[];
  const host = hosts.find((one) => WHEN_COMPLETE in one) ?? hosts[0];
  if (!host) {
    throw new UsageError(
      `The Nest app from ${modulePath} has no ToolHost. Add ToolHostModule.forRoot({ … }) to the imports of its root module.`,
    );
  }
  await app.init();
  const chat = (provided.filter(isConversations) as Conversations[]).find(
    (one) => hostOfChat(one) === host,
  );
  return { host, chat, close: () => app.close() };
}
