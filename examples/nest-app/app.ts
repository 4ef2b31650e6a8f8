// All that the app in shop/ needs to become tools. No file there imports toolhost.
import { Module, ValidationPipe, type INestApplication } from '@nestjs/common';
import { APP_GUARD, NestFactory } from '@nestjs/core';
import { ToolHostModule } from 'toolhost/nestjs';
import { AdminController } from './shop/admin.controller';
import { AuthGuard, mayUse, type User } from './shop/auth';
import { OrdersController } from './shop/orders.controller';
import { ProductsController } from './shop/products.controller';

const tools = ToolHostModule.forRoot<User>({
  routes: {
    headers: (user) => ({ authorization: `Bearer ${user.token}` }),
    // The guard would refuse the call anyway. `isEnabled` also keeps the tool off the user's list.
    select: ({ path, handler }) =>
      !path.startsWith('/admin') && { isEnabled: (user) => mayUse(user, handler) },
  },
});

@Module({
  imports: [tools],
  controllers: [OrdersController, ProductsController, AdminController],
  providers: [{ provide: APP_GUARD, useClass: AuthGuard }],
})
class AppModule {}

/** Makes the app. As the default export, it is also what the `toolhost` command loads. */
export default async function createApp(): Promise<INestApplication> {
  const app = await NestFactory.create(AppModule, { logger: ['error'] });
  return app.setGlobalPrefix('api').useGlobalPipes(new ValidationPipe({ whitelist: true }));
}
