import type { IncomingMessage, ServerResponse } from 'node:http';
import path from 'node:path';
import type Anthropic from '@anthropic-ai/sdk';
import { PGlite } from '@electric-sql/pglite';
import { ClassSerializerInterceptor, Module, ValidationPipe } from '@nestjs/common';
import type { INestApplication } from '@nestjs/common';
import { APP_GUARD, APP_INTERCEPTOR, NestFactory } from '@nestjs/core';
import type { NestExpressApplication } from '@nestjs/platform-express';
import { Conversations, ToolHost } from 'toolhost';
import { nodeChatHandler } from 'toolhost/ai-sdk';
import { ToolHostModule } from 'toolhost/nestjs';
import { postgresStore } from 'toolhost/postgres';
import { assistantHeaders, customer, RolesGuard, userFor, type User } from './auth';
import { ApprovalsController } from './chat/approvals.controller';
import { IS_LIVE, SessionController } from './chat/session.controller';
import { MAX_PHOTO_BYTES } from './limits';
import { AddressForm } from './shop/address-form';
import { ARCHIVE, ExportsController, ExportTools, slowArchive, type Archive } from './shop/exports';
import { OrdersController } from './shop/orders.controller';
import { OrdersService } from './shop/orders.service';

const params = {
  model: 'claude-sonnet-5-6',
  max_tokens: 1024,
  system:
    "You are a shop's support assistant. Be brief, and write plain text, not Markdown. " +
    'Look an order up before you refund it, and tell the customer that a manager decides on refunds. ' +
    'If you need an address, ask for it with the form.',
};

/** If the desk is killed, what it was doing shows as failed after this long. */
const LEASE_MS = 10_000;

interface Parts {
  db: PGlite;
  client: Anthropic;
  /** Whether `client` is the real API's. */
  live: boolean;
  archive?: Archive;
}

/** The whole server. Closing it waits for the turns and exports under way, and then closes `db`. */
export async function createApp(parts: Parts): Promise<INestApplication> {
  const { db, client, live, archive = slowArchive } = parts;
  const store = postgresStore(db);
  await store.setup();

  @Module({
    imports: [
      ToolHostModule.forRoot<User>({
        routes: { headers: assistantHeaders },
        principal: (user) => user.id,
      }),
    ],
    controllers: [OrdersController, ExportsController, SessionController, ApprovalsController],
    providers: [
      OrdersService,
      ExportTools,
      AddressForm,
      { provide: ARCHIVE, useValue: archive },
      { provide: PGlite, useValue: db },
      { provide: IS_LIVE, useValue: live },
      { provide: APP_GUARD, useClass: RolesGuard },
      { provide: APP_INTERCEPTOR, useClass: ClassSerializerInterceptor },
      {
        provide: Conversations,
        inject: [ToolHost],
        useFactory: (host: ToolHost<User>) =>
          new Conversations(host, client, {
            params,
            store,
            leaseMs: LEASE_MS,
            contextFor: customer,
          }),
      },
    ],
  })
  class AppModule {
    constructor(private readonly chat: Conversations<User>) {}

    // Before the HTTP server closes, since the turns under way still call its routes.
    beforeApplicationShutdown(): Promise<void> {
      return this.chat.close();
    }

    onApplicationShutdown(): Promise<void> {
      return db.close();
    }
  }

  const app = await NestFactory.create<NestExpressApplication>(AppModule, {
    logger: ['error', 'warn'],
    forceCloseConnections: true,
  });
  app.use(protectPages);
  app.useStaticAssets(path.join(__dirname, '../web'));
  app.setGlobalPrefix('api');
  app.useGlobalPipes(new ValidationPipe({ whitelist: true }));

  const handler = nodeChatHandler(app.get<Conversations<User>>(Conversations), {
    context(request) {
      const user = userFor(request.headers.authorization);
      return user?.role === 'customer' ? user : new Response('Sign in first.', { status: 401 });
    },
    maxFileBytes: MAX_PHOTO_BYTES,
    // A photo grows by a third as base64.
    maxBodyBytes: 1.5 * MAX_PHOTO_BYTES,
  });
  // As middleware it comes before Nest's body parser, so the handler reads and limits the body itself.
  app.use('/api/chat', handler);
  return app;
}

function protectPages(request: IncomingMessage, response: ServerResponse, next: () => void): void {
  response.setHeader(
    'content-security-policy',
    "default-src 'self'; img-src data: blob:; frame-ancestors 'none'",
  );
  // With no passwords, a site that points its own name at this machine could otherwise use the desk.
  if (/^(127\.0\.0\.1|localhost|toolhost\.invalid)(:\d+)?$/.test(request.headers.host ?? ''))
    next();
  else response.writeHead(403).end('Open the desk at 127.0.0.1 or localhost.');
}
