import { memoryStore } from 'toolhost';
import { desk, saidIn } from '../../conversations/stores/desk';

test('Claude is told of a stop, once, when a decision on an earlier call is the next thing to come', async () => {
  const { chat, claude } = desk(memoryStore());
  const { pending } = await chat.send('c', 'refund A');
  await chat.send('c', 'refund B');
  await chat.stop('c');
  const notices = () =>
    saidIn(claude.requests.at(-1)!.messages).filter((text) =>
      text.includes('The user stopped the previous'),
    );

  await chat.decide('c', { [pending[0]!.id]: true });
  expect(notices()).toHaveLength(1);
  await chat.send('c', 'Thanks.');
  expect(notices()).toHaveLength(1);
});
