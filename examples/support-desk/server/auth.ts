import { randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { createParamDecorator, Injectable, UnauthorizedException } from '@nestjs/common';
import type { CanActivate, ExecutionContext } from '@nestjs/common';
import { Reflector } from '@nestjs/core';

/** Who is signed in. It is also the context of a chat. */
export interface User {
  id: string;
  role: 'customer' | 'manager';
}

type SignedIn = IncomingMessage & { user?: User };

// The demo has no passwords: a user's token is their id. Put your own sign-in in `userFor`.
const USERS: User[] = [
  { id: 'customer-1', role: 'customer' },
  { id: 'customer-2', role: 'customer' },
  { id: 'manager', role: 'manager' },
];

// It never leaves this process, so only a tool call can have it.
const ASSISTANT_KEY = randomUUID();

/** The user that an `authorization` header names. */
export function userFor(authorization: string | null | undefined): User | undefined {
  return USERS.find(({ id }) => authorization === `Bearer ${id}`);
}

/** The context in which a customer's chat goes on while they are not there. */
export function customer(id: string): User {
  return { id, role: 'customer' };
}

/** The headers of a request that the assistant makes for a user. */
export function assistantHeaders({ id }: User): Record<string, string> {
  return { authorization: `Bearer ${id}`, 'x-assistant-key': ASSISTANT_KEY };
}

/** The roles that may use a route. A route with none is closed to all. */
export const Roles = Reflector.createDecorator<User['role'][]>();

/** The signed-in user, as a route's argument. */
export const CurrentUser = createParamDecorator(
  (_: unknown, context: ExecutionContext) => context.switchToHttp().getRequest<SignedIn>().user,
);

/** Guards every route, for the browser and for Claude alike. */
@Injectable()
export class RolesGuard implements CanActivate {
  constructor(private readonly reflector: Reflector) {}

  canActivate(context: ExecutionContext): boolean {
    const request = context.switchToHttp().getRequest<SignedIn>();
    const user = (request.user = userFor(request.headers.authorization));
    if (!user) throw new UnauthorizedException('Sign in first.');
    const targets = [context.getHandler(), context.getClass()];
    return this.reflector.getAllAndOverride(Roles, targets)?.includes(user.role) ?? false;
  }
}

/** `needsApproval` holds back Claude's calls. This keeps a customer from calling the route instead. */
@Injectable()
export class AssistantOnlyGuard implements CanActivate {
  canActivate(context: ExecutionContext): boolean {
    const { headers } = context.switchToHttp().getRequest<SignedIn>();
    return headers['x-assistant-key'] === ASSISTANT_KEY;
  }
}
