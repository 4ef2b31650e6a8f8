import { isPlain, isRecord, ToolError } from '../../core';
import type { ImageMediaType } from '../../core';
import { imageBlock, pdfBlock } from './media';
import type { MediaSource, ResultBlock } from './media';

const BLOCK = Symbol.for('toolhost.content');
const BLOCK_TYPES: unknown[] = [
  'text',
  'image',
  'document',
  'search_result',
  'tool_reference',
  'browser_state',
] satisfies ResultBlock['type'][];

/**
 * A result that is not JSON: text, an image, a PDF or a search result. Return one, or a list of them.
 *
 * @example
 * ```ts
 * class ReportTools {
 *   @Tool("Draws this week's sales.")
 *   async salesChart(): Promise<Content[]> {
 *     return [Content.text('Sales by day'), Content.image(await drawChart())];
 *   }
 * }
 * ```
 */
export class Content {
  // The block is built after the method returns, so that if it is invalid, Claude still hears that the tool ran.
  private constructor(makeBlock: () => ResultBlock) {
    Object.defineProperty(this, BLOCK, { value: makeBlock });
  }

  /** A text block. */
  static text(text: string): Content {
    return new Content(() => ({ type: 'text', text: asText(text, 'text') }));
  }

  /** An image, from its bytes, base64, a data URL or an http(s) URL. The bytes decide its type, not the label. */
  static image(source: MediaSource, _label?: ImageMediaType | (string & {})): Content {
    return new Content(() => imageBlock(source));
  }

  /** A PDF, from its bytes, base64, a data URL or an http(s) URL. */
  static pdf(source: MediaSource, options: { title?: string } = {}): Content {
    return new Content(() => pdfBlock(source, asText(options.title ?? '', 'title')));
  }

  /** A search result that Claude can cite. The API does not take these beside other kinds of block. */
  static searchResult(result: {
    source: string;
    title: string;
    content: string | readonly string[];
    citations?: boolean;
  }): Content {
    const { source, title, content, citations = true } = result;
    return new Content(() => ({
      type: 'search_result',
      source: asText(source, 'source'),
      title: asText(title, 'title'),
      content: [content].flat().map((text) => ({ type: 'text', text: asText(text, 'content') })),
      citations: { enabled: citations },
    }));
  }

  /** The note that is written when a `Content` is nested in an object, where it cannot be sent. */
  toJSON(): string {
    return '[Content must be returned alone or in a list, not inside an object]';
  }
}

/** Whether a value is a {@link Content}, from any copy of this package. */
export function isContent(value: unknown): value is Content {
  return typeof value === 'object' && value !== null && BLOCK in value;
}

/** The block of a {@link Content}. Throws if the API would refuse it. */
export function blockOf(content: Content): ResultBlock {
  return (content as unknown as Record<symbol, () => ResultBlock>)[BLOCK]!();
}

/** An item of the list that one of the SDK's runnable tools returned: a block as `Content`, or else data. */
export function blockOrData(item: unknown): unknown {
  const isBlock = isRecord(item) && isPlain(item) && BLOCK_TYPES.includes(item.type);
  return isBlock ? contentOfBlock(item as unknown as ResultBlock) : item;
}

/** Wraps a ready block, as the SDK's runnable tools return them, so that it gets the same checks. */
export function contentOfBlock(block: ResultBlock): Content {
  const make = (): ResultBlock => {
    const isFile = block.type === 'image' || block.type === 'document';
    if (!isFile || block.source.type !== 'base64') return block;
    const { data } = block.source;
    return { ...block, ...(block.type === 'image' ? imageBlock(data) : pdfBlock(data, '')) };
  };
  return Object.defineProperty({}, BLOCK, { value: make }) as Content;
}

// An untyped row can put anything here, and an object would go out with its hidden fields.
function asText(value: unknown, what: string): string {
  if (typeof value === 'string') return value;
  throw new ToolError(`a block's ${what} must be a string`);
}
