import { useLayoutEffect, useRef, type RefObject, type UIEvent } from 'react';

interface NewestInView {
  ref: RefObject<HTMLDivElement | null>;
  onScroll: (event: UIEvent<HTMLElement>) => void;
  /** Goes back to the end, as after the reader's own message. */
  jump: () => void;
}

/** Keeps a box with one child scrolled to its end, unless the reader has scrolled up. */
export function useNewestInView(): NewestInView {
  const ref = useRef<HTMLDivElement>(null);
  const isAtEnd = useRef(true);
  const lastTop = useRef(0);

  function onScroll({ currentTarget: box }: UIEvent<HTMLElement>): void {
    // The event comes a frame late, when the log may have grown or shrunk under a reader who stayed put.
    if (box.scrollHeight - box.scrollTop - box.clientHeight < 40) isAtEnd.current = true;
    else if (box.scrollTop < lastTop.current) isAtEnd.current = false;
    lastTop.current = box.scrollTop;
  }

  // A phone's keyboard makes the box shorter, and a message or a photo makes its child longer.
  useLayoutEffect(() => {
    const box = ref.current!;
    const observer = new ResizeObserver(() => {
      if (isAtEnd.current) box.scrollTo(0, box.scrollHeight);
    });
    observer.observe(box);
    observer.observe(box.firstElementChild!);
    return () => observer.disconnect();
  }, []);

  return { ref, onScroll, jump: () => void (isAtEnd.current = true) };
}
