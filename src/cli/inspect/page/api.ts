import { useEffect, useState } from 'react';
import type { Api } from '../protocol';

type Answer<Name extends keyof Api> = Awaited<ReturnType<Api[Name]>>;

/** Asks the server. Rejects with an error whose message can be shown. */
export async function ask<Name extends keyof Api>(
  name: Name,
  request: Parameters<Api[Name]>[0],
  signal?: AbortSignal,
): Promise<Answer<Name>> {
  const response = await fetch(name, {
    method: 'POST',
    body: JSON.stringify(request),
    signal,
  }).catch(() =>
    Promise.reject(new Error('There is no answer. Is toolhost inspect still running?')),
  );
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** The answer to a request, which is sent again when it changes. The last value stays until then. */
export function useAnswer<Name extends keyof Api>(
  name: Name,
  request: Parameters<Api[Name]>[0],
): { value?: Answer<Name>; error?: string } {
  const [state, setState] = useState<{ value?: Answer<Name>; error?: string }>({});
  const text = JSON.stringify(request);
  useEffect(() => {
    const outdated = new AbortController();
    const { signal } = outdated;
    ask(name, JSON.parse(text), signal).then(
      (value) => signal.aborted || setState({ value }),
      ({ message }: Error) =>
        signal.aborted || setState(({ value }) => ({ value, error: message })),
    );
    return () => outdated.abort();
  }, [name, text]);
  return state;
}

/** The pages of a list that have been read. `next` says how to ask for the one after a page. */
export function usePages<Name extends keyof Api>(
  name: Name,
  first: Parameters<Api[Name]>[0],
  next: (page: Answer<Name>) => Parameters<Api[Name]>[0] | undefined,
): { pages: Answer<Name>[]; error?: string; more?: () => void; isLoading: boolean } {
  const [request, setRequest] = useState(first);
  const [state, setState] = useState<{ pages: Answer<Name>[]; error?: string; for?: object }>({
    pages: [],
  });
  useEffect(() => {
    const outdated = new AbortController();
    const { signal } = outdated;
    const settle = (added: Answer<Name>[], error?: string): void => {
      if (signal.aborted) return;
      setState(({ pages }) => ({ pages: [...pages, ...added], error, for: request }));
    };
    ask(name, request, signal).then(
      (page) => settle([page]),
      ({ message }: Error) => settle([], message),
    );
    return () => outdated.abort();
  }, [name, request]);

  const last = state.pages.at(-1);
  const following = last && next(last);
  const isLoading = state.for !== request;
  const more = following && ((): void => (isLoading ? undefined : setRequest(following)));
  return { pages: state.pages, error: state.error, more, isLoading };
}
