import type Anthropic from '@anthropic-ai/sdk';
import { reply, toolUse } from 'toolhost/testing';
import { MAX_REASON_CHARS } from '../limits';
import type { Address } from '../shop/address-form';
import type { Order } from '../shop/order';

type Block = Anthropic.ContentBlockParam;
type Said = string | ReturnType<typeof toolUse>;

const REFUND = /refund|money back|return/i;
const ADDRESS = /\baddress\b/i;
const NUMBER = String.raw`(?<![\d,])(-?(?:\d[\d,]*(?:\.\d\d?)?|\.\d\d?))`;
// As in "$20", "20 dollars" and "20 of order 1001".
const AMOUNT = new RegExp(
  String.raw`[$€£] ?${NUMBER}|${NUMBER} ?(?:dollars|usd|(?=(?:of|on|from) (?:order|#|\d)))`,
  'i',
);
const STATUS = { packing: 'is being packed', shipped: 'is on its way', delivered: 'was delivered' };
const BEGUN = new Map([
  ['export_orders', 'I have started the export. You can go on chatting while it runs.'],
  ['ask_address', 'Fill in the form, and I will pass it on to the warehouse.'],
]);
const HELP =
  'I am a stand-in that follows a few rules, so I only know some phrases. Try “Show my orders”, ' +
  '“Where is order 1002?”, “Refund order 1001”, “Change the address of order 1003” or “Export my orders”.';
const PHOTO = 'Thank you for the photo. Claude would look at it, but a stand-in cannot.';

/** The next reply: a sentence for each new result, and then the answer to the newest message. */
export function answer({ messages }: Anthropic.MessageCreateParams): Anthropic.Message {
  const blocks = (from: readonly Anthropic.MessageParam[]): Block[] =>
    from.flatMap(({ content }): Block[] =>
      typeof content === 'string' ? [{ type: 'text', text: content }] : content,
    );
  const lastReply = messages.findLastIndex(({ role }) => role === 'assistant');
  const news = blocks(messages.slice(lastReply + 1).filter(isFromCustomer));
  const lastSaid = blocks(messages.slice(lastReply, lastReply + 1));
  const calls = blocks(messages).filter((block) => block.type === 'tool_use');
  const texts = blocks(messages.filter(isFromCustomer)).flatMap((block) =>
    block.type === 'text' ? block.text : [],
  );
  const text = texts.at(-1) ?? '';
  // A bare number answers the question "Which order?".
  const request =
    /^\W*(order\W*)?\d+\W*$/i.test(text) && isMissingOrder(texts.at(-2))
      ? `${text} ${texts.at(-2)}`
      : text;
  const hasMessage = news.some(({ type }) => type === 'text');

  const said = news.flatMap((block): Said[] => {
    if (block.type !== 'tool_result') return [];
    const call = calls.findLast(({ id }) => id === block.tool_use_id)!;
    if (!('status' in block)) return aboutResult(call, block, hasMessage ? '' : request);
    const begun = BEGUN.get(call.name);
    return begun && lastSaid.includes(call) && !hasMessage ? [begun] : [];
  });
  if (news.some(({ type }) => type === 'image')) said.push(PHOTO);
  if (hasMessage) said.push(...aboutMessage(request));
  const sentences = said.filter((one) => typeof one === 'string').join('\n\n');
  return reply(sentences || 'One moment.', ...said.filter((one) => typeof one !== 'string'));
}

// toolhost's own notices, such as that of a stop, also come in the user's role.
function isFromCustomer({ role, content }: Anthropic.MessageParam): boolean {
  const [first] = typeof content === 'string' ? [{ text: content }] : content;
  return role === 'user' && !(first && 'text' in first && first.text.startsWith('[Automatic '));
}

function aboutMessage(text: string): Said[] {
  const id = orderIn(text);
  if (isMissingOrder(text)) return ['Which order is that for? Tell me its number, such as 1001.'];
  const address = addressIn(text);
  if (address) return ['I will change that.', toolUse('orders_change_address', { id, address })];
  if (ADDRESS.test(text) && !REFUND.test(text))
    return ['Where should it go?', toolUse('ask_address', { id })];
  if (/export|download|csv/i.test(text))
    return ['I will get that ready.', toolUse('export_orders')];
  if (id) return ['Let me look that up.', toolUse('orders_get', { id })];
  if (/\b(orders?|bought|purchases?|parcel|package)\b/i.test(text))
    return ['Let me look them up.', toolUse('orders_list')];
  return [/\bthank/i.test(text) ? 'You are welcome.' : HELP];
}

function aboutResult(
  call: Anthropic.ToolUseBlockParam,
  result: Anthropic.ToolResultBlockParam,
  request: string,
): Said[] {
  const content = result.content as string;
  if (result.is_error) return [aboutError(content)];
  const value: unknown = JSON.parse(content);
  if (call.name === 'export_orders') return ['Your export is ready. You can download it above.'];
  if (call.name === 'orders_list') return [(value as Order[]).map(describe).join('\n')];
  if (call.name === 'ask_address') {
    const { street, city, postcode } = value as Address;
    const input = { ...(call.input as object), address: `${street}, ${city} ${postcode}` };
    return ['Thank you. I will change that.', toolUse('orders_change_address', input)];
  }

  const order = value as Order;
  if (call.name === 'orders_change_address')
    return [`Order ${order.id} will go to ${order.address}.`];
  if (call.name === 'orders_refund') {
    const { cents } = call.input as { cents: number };
    return [`The manager approved it: ${dollars(cents)} of order ${order.id} is refunded.`];
  }
  return REFUND.test(request) ? askForRefund(order, request) : [describe(order)];
}

function askForRefund({ id, totalCents, refundedCents }: Order, request: string): Said[] {
  const left = totalCents - refundedCents;
  const [, signed, named = signed] = AMOUNT.exec(request) ?? [];
  const cents = named ? Math.round(Number(named.replaceAll(',', '')) * 100) : left;
  if (left === 0) return [`Order ${id} is already refunded in full.`];
  if (cents < 1 || cents > left) return [`I can refund up to ${dollars(left)} of order ${id}.`];
  return [
    `I am asking the manager to refund ${dollars(cents)}. You can go on chatting meanwhile.`,
    toolUse('orders_refund', { id, cents, reason: shortened(request) }),
  ];
}

/** As much of a text as a reason can hold. An emoji may be several characters, and stays whole. */
function shortened(text: string): string {
  const limit = Array.from(text).slice(0, MAX_REASON_CHARS).join('').length;
  return text.slice(0, new Intl.Segmenter().segment(text).containing(limit)?.index);
}

function aboutError(error: string): string {
  if (error.includes('already waiting')) return 'That refund is already with the manager.';
  if (error.includes('outcome unknown')) return 'Sorry, that was interrupted.';
  if (error.startsWith('Error: The call was not approved'))
    return `Sorry, the manager declined the refund. ${/Reason: .*/s.exec(error)?.[0] ?? ''}`.trim();
  return `Sorry, that did not work. ${/"message":\[?"([^"]*)/.exec(error)?.[1] ?? 'Please try again.'}`;
}

function isMissingOrder(text = ''): boolean {
  const needsOrder = REFUND.test(text) || ADDRESS.test(text) || addressIn(text) !== undefined;
  return needsOrder && orderIn(text) === undefined;
}

function addressIn(text: string): string | undefined {
  const from = text.search(/\b(send|ship|deliver|address)\b/i);
  if (from < 0 || REFUND.test(text)) return undefined;
  return / to (.+)/is.exec(text.slice(from))?.[1]?.trim();
}

function orderIn(text: string): number | undefined {
  const rest = text.replace(AMOUNT, '').replace(addressIn(text) ?? '', '');
  const digits = /(?:order|#)\s*(\d{1,9})\b/i.exec(rest)?.[1] ?? /\b\d{4}\b/.exec(rest)?.[0];
  return Number(digits) || undefined;
}

function describe({ id, item, status, totalCents }: Order): string {
  return `Order ${id} (${item}, ${dollars(totalCents)}) ${STATUS[status]}.`;
}

function dollars(cents: number): string {
  return `$${(cents / 100).toFixed(2)}`;
}
