import Anthropic from '@anthropic-ai/sdk';
import { BadRequestException, Body, Controller, Logger } from '@nestjs/common';
import { Req, RequestMethod, Sse, type MessageEvent } from '@nestjs/common';
import { Observable } from 'rxjs';
import { ToolHost, userMessage, type RunEvent } from 'toolhost';
import { settings } from '../shared/claude';
import type { SignedInRequest, User } from './auth';

/** Streams a chat. The signed-in user is the context of each of Claude's calls. */
@Controller()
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
