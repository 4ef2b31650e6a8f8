import { Injectable, SetMetadata, UnauthorizedException } from '@nestjs/common';
import type { CanActivate, CustomDecorator, ExecutionContext } from '@nestjs/common';
import { Reflector } from '@nestjs/core';

/** Someone who has signed in. */
export interface User {
  role: 'viewer' | 'clerk';
  token: string;
}

/** Stands in for the app's own sign-in. */
export const users: Record<User['role'], User> = {
  viewer: { role: 'viewer', token: 'viewer-token' },
  clerk: { role: 'clerk', token: 'clerk-token' },
};

/** The user that an `authorization` header names. */
export function signIn(authorization: string | null | undefined): User | undefined {
  return Object.values(users).find(({ token }) => authorization === `Bearer ${token}`);
}

/** Limits a route to these roles. */
export const Roles = (...roles: User['role'][]): CustomDecorator => SetMetadata('roles', roles);

/** Whether a user may use a route's handler. */
export function mayUse(user: User, handler: Function): boolean {
  return new Reflector().get<string[] | undefined>('roles', handler)?.includes(user.role) ?? true;
}

/** The app's global guard. */
@Injectable()
export class AuthGuard implements CanActivate {
  canActivate(context: ExecutionContext): boolean {
    const { headers } = context.switchToHttp().getRequest<{ headers: Record<string, string> }>();
    const user = signIn(headers.authorization);
    if (!user) throw new UnauthorizedException();
    return mayUse(user, context.getHandler());
  }
}
