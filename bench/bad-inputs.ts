import { orderOf, SEARCH } from './tools';

const order = orderOf(20);
const withItem = (change: object): object => ({
  ...order,
  items: order.items.map((item, at) => (at === 7 ? { ...item, ...change } : item)),
});

/** Inputs for a search tool, by what is wrong with them. Each rule is broken once. */
export const BAD_SEARCHES: Record<string, object> = {
  'no parameters': {},
  'a number for text': { ...SEARCH, query: 7 },
  'text that is too long': { ...SEARCH, query: 'kettle '.repeat(20) },
  'a fraction for an integer': { ...SEARCH, limit: 1.5 },
  'a number that is too small': { ...SEARCH, limit: 0 },
  'a number that is too large': { ...SEARCH, limit: 51 },
  'an unknown enum member': { ...SEARCH, status: 'lost' },
};

/** Inputs for the order tool, likewise. */
export const BAD_ORDERS: Record<string, object> = {
  'a long customer': { ...order, customer: 'c'.repeat(41) },
  'no items': { ...order, items: [] },
  'an item that fails a pattern': withItem({ sku: 'kettle' }),
  'an item with too small a number': withItem({ quantity: 0 }),
  'an item with a long note': withItem({ note: 'n'.repeat(201) }),
  'twenty bad items': { ...order, items: order.items.map((item) => ({ ...item, quantity: 100 })) },
};
