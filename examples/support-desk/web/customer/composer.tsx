import { useEffect, useRef, useState, type KeyboardEvent, type ReactNode } from 'react';
import type { ChatMessage } from 'toolhost/react';
import { MAX_PHOTO_BYTES } from '../../server/limits';
import { Icon } from '../icon';

const MAX_CHARS = 2000;
const PHOTO_TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'];

/** A photo that was just chosen, or one that an edited message has. */
type Photo = File | Extract<ChatMessage['parts'][number], { type: 'file' }>;

/** What the customer has written. */
export interface Draft {
  text: string;
  files: Photo[];
}

interface Props {
  label: string;
  initial?: Draft;
  onSend: (draft: Draft) => void;
  /** The buttons. */
  children: ReactNode;
}

/** The box for a new message or an edit, with one photo at most. */
export function Composer({ label, initial, onSend, children }: Props): ReactNode {
  const [text, setText] = useState(initial?.text ?? '');
  const [photo, setPhoto] = useState(initial?.files[0]);
  const [problem, setProblem] = useState<string>();
  const box = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  // An edit goes on from the end of its text.
  useEffect(() => box.current?.setSelectionRange(text.length, text.length), []);

  function send(): void {
    if (text.trim() === '' && !photo) return;
    if (text.length > MAX_CHARS)
      return setProblem(`A message can have ${MAX_CHARS} characters, and this has ${text.length}.`);
    onSend({ text, files: photo ? [photo] : [] });
    setText('');
    attach(undefined);
  }

  function attach(file: File | undefined): void {
    box.current?.focus();
    if (file && !PHOTO_TYPES.includes(file.type))
      return setProblem('Attach a PNG, JPEG, GIF or WebP photo.');
    if (file && file.size > MAX_PHOTO_BYTES)
      return setProblem(`A photo can have ${MAX_PHOTO_BYTES / 2 ** 20} MB. Choose a smaller one.`);
    setProblem(undefined);
    setPhoto(file);
  }

  function onKeyDown(event: KeyboardEvent): void {
    // Enter also confirms a word in an input method, as for Japanese.
    if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    send();
  }

  return (
    <form className="composer" onSubmit={(event) => (event.preventDefault(), send())}>
      {problem && (
        <p className="notice bad" role="alert">
          {problem}
        </p>
      )}
      {photo && (
        <p className="attached">
          <Icon name="photo" />
          <span className="title">{photo instanceof File ? photo.name : 'Your photo'}</span>
          <button
            type="button"
            className="quiet"
            aria-label="Remove the photo"
            onClick={() => attach(undefined)}
          >
            <Icon name="close" />
          </button>
        </p>
      )}
      <div className="fields">
        <button type="button" aria-label="Attach a photo" onClick={() => picker.current?.click()}>
          <Icon name="photo" />
        </button>
        <input
          ref={picker}
          type="file"
          hidden
          accept={PHOTO_TYPES.join()}
          onChange={({ target }) => {
            if (target.files?.[0]) attach(target.files[0]);
            // Or choosing the same file again would be no change.
            target.value = '';
          }}
        />
        <textarea
          ref={box}
          aria-label={label}
          placeholder="Write a message"
          rows={1}
          autoFocus
          value={text}
          onChange={(event) => setText(event.target.value)}
          onKeyDown={onKeyDown}
        />
        {children}
      </div>
    </form>
  );
}
