import { Injectable, SetMetadata, UnauthorizedException } from '@nestjs/common';
import type { CanActivate, CustomDecorator, ExecutionContext } from '@nestjs/common';
import { Reflector } from '@nestjs/core';

/** The signed-in user, who is the context of each call. */
export interface User {
  name: string;
  role: 'customer' | 'staff';
  token: string;
}

/** A request that has passed {@link AuthGuard}. */
export interface SignedInRequest {
  headers: { authorization?: string };
  user: User;
}

/** Stands in for the app's own sign-in. */
export const users: User[] = [
  { name: 'customer', role: 'customer', token: 'customer-token' },
  { name: 'staff', role: 'staff', token: 'staff-token' },
];

/** Limits a route to these roles. */
export const Roles = (...roles: User['role'][]): CustomDecorator => SetMetadata('roles', roles);

/** The app's global guard. It knows nothing of tools. */
@Injectable()
export class AuthGuard implements CanActivate {
  constructor(private readonly reflector: Reflector) {}

  canActivate(context: ExecutionContext): boolean {
    const request = context.switchToHttp().getRequest<SignedInRequest>();
    const user = users.find(({ token }) => request.headers.authorization === `Bearer ${token}`);
    if (!user) throw new UnauthorizedException();
    request.user = user;
    const roles = this.reflector.get<string[] | undefined>('roles', context.getHandler());
    return roles?.includes(user.role) ?? true;
  }
}
