import Anthropic from '@anthropic-ai/sdk';
import { BadRequestException, Body, Controller, Injectable, Logger } from '@nestjs/common';
import { Req, RequestMethod, Sse, UnauthorizedException, UseGuards } from '@nestjs/common';
import type { CanActivate, ExecutionContext, MessageEvent } from '@nestjs/common';
import { Observable } from 'rxjs';
import { ToolHost, userMessage, type RunEvent } from 'toolhost';
import { settings } from '../shared/claude';
import type { User } from './orders';

interface SignedInRequest {
  headers: { authorization?: string };
  user: User;
}

// Stands in for the app's own sign-in.
const usersByToken = new Map<string | undefined, User>([
  ['Bearer customer', { name: 'customer', isStaff: false }],
  ['Bearer staff', { name: 'staff', isStaff: true }],
]);

@Injectable()
class SignedIn implements CanActivate {
  canActivate(context: ExecutionContext): boolean {
    const request = context.switchToHttp().getRequest<SignedInRequest>();
    const user = usersByToken.get(request.headers.authorization);
    if (!user) throw new UnauthorizedException();
    request.user = user;
    return true;
  }
}

/** The guard says who may chat. Each tool's isEnabled says what that user's Claude may call. */
@Controller()
@UseGuards(SignedIn)
export class ChatController {
  constructor(
    private readonly host: ToolHost<User>,
    private readonly claude: Anthropic,
  ) {}

  @Sse('chat', { method: RequestMethod.POST })
  chat(@Req() { user }: SignedInRequest, @Body('text') text: unknown): Observable<MessageEvent> {
    if (typeof text !== 'string' || !text.trim()) throw new BadRequestException('Send a text.');
    const params = { ...settings, stream: true, messages: [userMessage(text)] };

    return new Observable((browser) => {
      const hangUp = new AbortController();
      const onEvent = (event: RunEvent): void => browser.next({ type: event.type, data: event });
      this.host.run(this.claude, params, { context: user, signal: hangUp.signal, onEvent }).then(
        () => browser.complete(),
        (error: unknown) => {
          if (!hangUp.signal.aborted) Logger.error(error);
          browser.error(new Error('The chat failed.'));
        },
      );
      return () => hangUp.abort();
    });
  }
}
