import { createElement, StrictMode } from 'react';
import { act, create } from 'react-test-renderer';
import type { ConversationHelpers, UseConversationOptions } from 'toolhost/react';
import { linesOf } from '../ai-sdk/browser';
import { until } from '../ai-sdk/shop';

type Handler = (request: Request) => Promise<Response>;

const unmounts: (() => void)[] = [];
export const storage = { limit: Infinity, items: new Map<string, string>() };

export let hooks: typeof import('toolhost/react');

/** Loads the hooks as a new page does, without what they remember of an earlier one. */
function loadHooks() {
  const react = require('react');
  jest.isolateModules(() => {
    jest.doMock('react', () => react);
    hooks = require('toolhost/react');
  });
}

beforeEach(() => {
  loadHooks();
  Object.assign(storage, { limit: Infinity, items: new Map() });
  const area = {
    get length() {
      return storage.items.size;
    },
    key: (at: number) => [...storage.items.keys()][at] ?? null,
    getItem: (key: string) => storage.items.get(key) ?? null,
    removeItem: (key: string) => storage.items.delete(key),
    setItem(key: string, text: string) {
      if (text.length > storage.limit) throw new Error('The storage is full.');
      storage.items.set(key, text);
    },
  };
  // The last one keeps the renderer from saying that it is deprecated.
  const globals = {
    sessionStorage: area,
    localStorage: area,
    IS_REACT_NATIVE_TEST_ENVIRONMENT: true,
  };
  for (const [name, value] of Object.entries(globals))
    Object.defineProperty(globalThis, name, { value, configurable: true });
});
afterEach(() => unmounts.splice(0).forEach((unmount) => unmount()));

function inReact(work: () => void) {
  Object.assign(globalThis, { IS_REACT_ACT_ENVIRONMENT: true });
  void act(work);
  Object.assign(globalThis, { IS_REACT_ACT_ENVIRONMENT: false });
}

/** Renders a hook in strict mode, which mounts it twice. */
export function render<P extends object, T>(useHook: (props: P) => T, props: P) {
  let root!: ReturnType<typeof create>;
  const rendered = {
    current: undefined as T,
    update: (next: P) => inReact(() => root.update(tree(next))),
    unmount: () => inReact(() => root.unmount()),
  };
  const Component = (given: P) => ((rendered.current = useHook(given)), null);
  const tree = (given: P) => createElement(StrictMode, null, createElement(Component, given));
  inReact(() => void (root = create(tree(props), { unstable_isConcurrent: true } as never)));
  unmounts.push(rendered.unmount);
  return rendered;
}

/** A connection straight to the handler, which a test can break. */
export class Network {
  isOffline = false;
  /** Every request gets a 401. */
  isSignedOut = false;
  /** The next POST reaches the server, and its response is lost. */
  losesResponse = false;
  readonly posts: any[] = [];

  constructor(readonly handler: Handler) {}

  readonly fetch: typeof fetch = async (url, init) => {
    if (this.isSignedOut) return new Response('Sign in.', { status: 401 });
    if (this.isOffline) throw new TypeError('Failed to fetch');
    const isPost = init?.method === 'POST';
    if (isPost) this.posts.push(JSON.parse(init.body as string));
    const response = await this.handler(
      new Request(new URL(url as string, 'http://app.test'), init),
    );
    init?.signal?.throwIfAborted();
    if (isPost && this.losesResponse) {
      this.losesResponse = false;
      throw new TypeError('Failed to fetch');
    }
    const through = new TransformStream();
    const body = response.body?.pipeThrough(through, { signal: init?.signal ?? undefined });
    return new Response(body, response);
  };
}

interface Page {
  readonly chat: ConversationHelpers;
  readonly shown: string[];
  shows(lines: string[], status?: string): Promise<void>;
  switchTo(id: string): void;
  reload(changes?: Partial<UseConversationOptions>): Promise<Page>;
}

/** A page with `useConversation`, once it has loaded or failed to. */
export async function openPage(network: Network, options: Partial<UseConversationOptions> = {}) {
  const props = { id: 'chat-1', headers: { user: 'customer-1' }, fetch: network.fetch, ...options };
  const rendered = render(hooks.useConversation, props);
  const page: Page = {
    /** A new page, which has only the storage: the hooks are loaded afresh, and the old ones cut off. */
    async reload(changes): Promise<Page> {
      rendered.unmount();
      network.isSignedOut = true;
      loadHooks();
      return openPage(new Network(network.handler), { ...options, ...changes });
    },
    switchTo: (id: string) => rendered.update({ ...props, id }),
    get chat(): ConversationHelpers {
      return rendered.current;
    },
    get shown() {
      const { messages } = rendered.current;
      const marks = messages.map(({ metadata }) => metadata?.delivery);
      return linesOf(messages).map((line, at) => (marks[at] ? `${line} {${marks[at]}}` : line));
    },
    /** Waits until the page shows these lines, with this status. */
    async shows(lines: string[], status = 'ready') {
      const now = () => [page.shown, page.chat.status];
      await until(() => JSON.stringify(now()) === JSON.stringify([lines, status])).catch(() => {});
      expect(now()).toEqual([lines, status]);
    },
  };
  await until(() => page.chat.isLoaded || page.chat.error);
  return page;
}
