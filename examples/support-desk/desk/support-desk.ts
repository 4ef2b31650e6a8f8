import { RunError, userMessage } from 'toolhost';
import type {
  ClaudeClient,
  PendingCall,
  RunEvent,
  RunOptions,
  RunResult,
  RunState,
  ToolHost,
} from 'toolhost';
import { settings } from '../../shared/claude';
import { ShopError } from '../shop/shop-error';
import type { Conversation } from './conversation';
import type { ConversationStore } from './conversation-store';
import type { Session } from './session';

const SYSTEM =
  "You are a shop's support desk, and talk to one signed-in customer. Amounts are in US cents. " +
  'Before you ask for a refund, tell the customer that a manager must approve it.';

const MAX_MESSAGE_CHARS = 4000;

/** An employee, as the app's sign-in describes them. */
export interface Staff {
  email: string;
  role: 'agent' | 'manager';
}

/** A call in the managers' queue. */
export interface WaitingCall extends PendingCall {
  conversationId: number;
  customerId: number;
}

type Listener = (event: RunEvent) => void;

/** What the app's routes would call: customers chat, and managers decide. */
export class SupportDesk {
  constructor(
    private readonly client: ClaudeClient,
    private readonly host: ToolHost<Session>,
    private readonly store: ConversationStore,
    private readonly sessionFor: (customerId: number) => Session,
  ) {}

  /** Starts a conversation, and gives its id. */
  open(customerId: number): Promise<number> {
    return this.store.create(customerId);
  }

  /** Sends a customer's message, and streams the answer to `onEvent`. */
  async say(
    customerId: number,
    conversationId: number,
    message: string,
    onEvent?: Listener,
  ): Promise<RunResult> {
    // A message that the API refuses would stay in the history, and fail every later turn.
    if (message.trim() === '' || message.length > MAX_MESSAGE_CHARS) {
      throw new ShopError(`A message must have 1 to ${MAX_MESSAGE_CHARS} characters.`);
    }
    const conversation = await this.store.get({ id: conversationId, customerId });
    if (conversation.pending.length > 0) {
      throw new ShopError('This conversation is waiting for a manager.');
    }
    return this.advance(conversation, onEvent, (options) => {
      if (conversation.state) {
        return this.host.resume(this.client, stateOf(conversation), { ...options, message });
      }
      const messages = [userMessage(message)];
      return this.host.run(
        this.client,
        { ...settings, system: SYSTEM, stream: true, messages },
        options,
      );
    });
  }

  /** Lists the calls that wait for a manager. */
  async queue(staff: Staff): Promise<WaitingCall[]> {
    requireManager(staff);
    return (await this.store.waiting()).flatMap(({ id, customerId, pending }) =>
      pending.map((call) => ({ ...call, conversationId: id, customerId })),
    );
  }

  /** Approves or declines a waiting call, and lets Claude tell the customer. */
  async decide(
    staff: Staff,
    call: Pick<WaitingCall, 'id' | 'conversationId'>,
    { approved, reason }: { approved: boolean; reason?: string },
    onEvent?: Listener,
  ): Promise<RunResult> {
    requireManager(staff);
    const conversation = await this.store.get({ id: call.conversationId });
    if (!conversation.pending.some(({ id }) => id === call.id)) {
      throw new ShopError('That request is not waiting for a decision.');
    }
    const decisions = { [call.id]: { approved, reason, by: staff.email } };
    return this.advance(conversation, onEvent, (options) =>
      this.host.resume(this.client, stateOf(conversation), { ...options, decisions }),
    );
  }

  /** Runs a step as the conversation's owner, and stores its state however it ends. */
  private async advance(
    conversation: Conversation,
    onEvent: Listener | undefined,
    step: (options: RunOptions<Session>) => Promise<RunResult>,
  ): Promise<RunResult> {
    // The events come before the state that they belong to, so each write has its own queue.
    let { pending } = conversation;
    const follow = (event: RunEvent): void => {
      if (event.type === 'approval' || event.type === 'tool_result') {
        pending = pending.filter(({ id }) => id !== event.id);
      }
      if (event.type === 'approval') {
        pending = [...pending, { id: event.id, name: event.name, input: event.input }];
      }
      onEvent?.(event);
    };
    const save = (state: RunState): Promise<void> => this.store.save(conversation, state, pending);
    try {
      const context = this.sessionFor(conversation.customerId);
      const result = await step({ context, onEvent: follow, onState: save });
      await this.store.save(conversation, result.state, result.pending);
      return result;
    } catch (error) {
      if (error instanceof RunError) await save(error.state);
      throw error;
    }
  }
}

function stateOf({ state }: Conversation): RunState {
  return JSON.parse(state ?? 'null') as RunState;
}

function requireManager({ role }: Staff): void {
  if (role !== 'manager') throw new ShopError('Only a manager may do that.');
}
