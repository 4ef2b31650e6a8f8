import type { FileUIPart } from 'ai';
import type { ChatMessage, Part } from '../chat-types';
import type { Server } from './server';
import type { Draft } from './types';

const BYTES_AT_ONCE = 8192;

/** Shows stored images in a page that signs in with headers, which an `<img>` cannot send. */
export class Images {
  /** By link. Undefined while the image is on its way. */
  private readonly copies = new Map<string, string | undefined>();

  constructor(
    private readonly server: Server,
    private readonly onLoad: () => void,
  ) {}

  /** A message whose images are local copies. Those that are missing are fetched. */
  show(message: ChatMessage): ChatMessage {
    if (!message.parts.some(isStoredImage)) return message;
    const parts = message.parts.map((part) =>
      isStoredImage(part)
        ? { ...part, url: this.copyOf(part.url) ?? EMPTY_IMAGE + part.url }
        : part,
    );
    return { ...message, parts };
  }

  /** The link that a shown address stands for. */
  linkOf(url: string): string {
    if (url.startsWith(EMPTY_IMAGE)) return url.slice(EMPTY_IMAGE.length);
    return [...this.copies].find(([, copy]) => copy === url)?.[0] ?? url;
  }

  release(): void {
    for (const copy of this.copies.values()) if (copy) URL.revokeObjectURL(copy);
    this.copies.clear();
  }

  private copyOf(link: string): string | undefined {
    if (this.copies.has(link)) return this.copies.get(link);
    this.copies.set(link, undefined);
    this.server.file(link).then(
      (image) => {
        if (!this.copies.has(link) || this.copies.get(link)) return;
        this.copies.set(link, URL.createObjectURL(image));
        this.onLoad();
      },
      // It is asked for again when the chat next changes.
      () => this.copies.delete(link),
    );
    return undefined;
  }
}

// Stands in for an image that is on its way. The link follows as its fragment.
const EMPTY_IMAGE = 'data:image/svg+xml,%3Csvg%20xmlns=%22http://www.w3.org/2000/svg%22/%3E#';

/** The parts of a new message. */
export async function partsOf({ text = '', files }: Draft, images: Images): Promise<Part[]> {
  // A form with no file chosen gives one that has no name and no bytes.
  const chosen = Array.from(files ?? []).filter((file) => 'url' in file || file.name || file.size);
  const parts: Part[] = await Promise.all(
    chosen.map(async (file) =>
      'url' in file ? { ...file, url: images.linkOf(file.url) } : readFile(file),
    ),
  );
  return text.trim() === '' ? parts : [...parts, { type: 'text', text }];
}

async function readFile(file: File): Promise<FileUIPart> {
  const bytes = new Uint8Array(await file.arrayBuffer());
  let binary = '';
  for (let at = 0; at < bytes.length; at += BYTES_AT_ONCE)
    binary += String.fromCharCode(...bytes.subarray(at, at + BYTES_AT_ONCE));
  const mediaType = file.type || 'application/octet-stream';
  const url = `data:${mediaType};base64,${btoa(binary)}`;
  return { type: 'file', mediaType, filename: file.name, url };
}

function isStoredImage(part: Part): part is FileUIPart {
  return part.type === 'file' && part.mediaType.startsWith('image/') && part.url.startsWith('/');
}
