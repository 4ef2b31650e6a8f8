import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/server';
import type { ToolResult } from '../../core';
import type { ResultBlock } from '../../internal';

/** Converts a `tool_result` to an MCP result. */
export function mcpResult({ tool_use_id: id, content, is_error }: ToolResult): CallToolResult {
  return {
    content:
      typeof content === 'string'
        ? [text(content)]
        : content.map((block, index) => mcpBlock(block, `toolhost://results/${id}/${index}`)),
    isError: is_error,
  };
}

/** `uri` names the block if it becomes an embedded resource, which must have one. */
function mcpBlock(block: ResultBlock, uri: string): ContentBlock {
  if (block.type === 'text') return text(block.text);
  if (block.type === 'search_result') {
    return text([block.title, block.source, ...block.content.map((part) => part.text)].join('\n'));
  }
  if (block.type === 'image' || block.type === 'document') {
    const { source } = block;
    if (source.type === 'url') {
      const title = block.type === 'document' ? block.title : undefined;
      return { type: 'resource_link', uri: source.url, name: title ?? block.type };
    }
    if (source.type === 'text') return text(source.data);
    if (source.type === 'base64') {
      const { data, media_type: mimeType } = source;
      if (block.type === 'image') return { type: 'image', data, mimeType };
      return { type: 'resource', resource: { uri, mimeType, blob: data } };
    }
  }
  // MCP has no equivalent for other blocks, such as a reference to an uploaded file.
  return text(JSON.stringify(block));
}

function text(value: string): ContentBlock {
  return { type: 'text', text: value };
}
