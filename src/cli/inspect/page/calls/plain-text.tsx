import type { ReactNode } from 'react';

/** The build puts this in the place of the form library's Markdown, so that text stays text. */
export function Markdown({ children }: { children: ReactNode }): ReactNode {
  return children;
}
