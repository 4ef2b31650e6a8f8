import { clip, count, isRecord } from '../core';
import type { JsonObject } from '../core';
import type { ToolHost } from '../index';
import type { RegisteredTool } from '../internal';
import { runtimeOf } from '../internal';
import type { Arguments } from './arguments';
import { withModule } from './module/load-module';
import { printable } from './terminal';
import type { Terminal } from './terminal';

const MAX_TYPE_CHARS = 40;

/** `toolhost list`: the tools that a context may use. Returns the exit code. */
export function list(args: Arguments, terminal: Terminal): Promise<number> {
  return withModule(args.modulePath, terminal, ({ host }) => listOf(host, args, terminal));
}

function listOf(host: ToolHost, { context, json }: Arguments, terminal: Terminal): number {
  const { registry } = runtimeOf(host);
  const enabled = registry.enabled(context);
  if (json) {
    terminal.print(JSON.stringify(host.tools(context), null, 2));
  } else {
    for (const tool of enabled) terminal.print(`${describe(tool)}\n`);
    const bytes = enabled.reduce((sum, tool) => sum + sizeOf(tool), 0);
    terminal.print(`${count(enabled.length, 'tool')}, ${count(bytes, 'byte')} of JSON`);
  }

  const disabled = [...registry.entries].filter(([, tool]) => !enabled.includes(tool));
  if (disabled.length > 0) {
    const when = context === undefined ? 'without a --context' : 'for this context';
    terminal.note(`Not enabled ${when}: ${disabled.map(([name]) => name).join(', ')}`);
  }
  return 0;
}

function sizeOf({ definition }: RegisteredTool): number {
  return Buffer.byteLength(JSON.stringify(definition));
}

function describe(tool: RegisteredTool): string {
  const { definition, options } = tool;
  const traits = [
    count(sizeOf(tool), 'byte'),
    options.readOnly && 'read-only',
    options.idempotent && 'idempotent',
    options.needsApproval &&
      (options.needsApproval === true ? 'needs approval' : 'may need approval'),
    definition.strict && 'strict',
    definition.defer_loading && 'deferred',
  ];
  const description = definition.description ? [oneLine(definition.description)] : [];
  const parameters = table(parameterRows(definition.input_schema ?? {}));
  const heading = `${definition.name}  (${traits.filter(Boolean).join(', ')})`;
  return [heading, ...description, ...parameters.map((row) => `  ${row}`)].join('\n  ');
}

function parameterRows({ properties, required }: JsonObject): string[][] {
  return Object.entries(isRecord(properties) ? properties : {}).map(([name, value]) => {
    const schema = isRecord(value) ? value : {};
    const isRequired = Array.isArray(required) && required.includes(name);
    const ifAbsent = 'default' in schema ? `= ${clip(JSON.stringify(schema.default))}` : 'optional';
    const description = typeof schema.description === 'string' ? schema.description : '';
    return [
      name,
      clip(typeOf(schema), MAX_TYPE_CHARS),
      isRequired ? 'required' : ifAbsent,
      description,
    ];
  });
}

function typeOf(schema: unknown): string {
  if (!isRecord(schema)) return 'any';
  const { type, $ref, items, format } = schema;
  const values = 'const' in schema ? [schema.const] : schema.enum;
  const choices = schema.anyOf ?? schema.oneOf;
  if (Array.isArray(values)) return values.map((value) => JSON.stringify(value)).join(' | ');
  if (Array.isArray(choices)) return [...new Set(choices.map(typeOf))].join(' | ');
  if (typeof $ref === 'string') return $ref === '#' ? 'object' : $ref.replace(/.*\//, '');
  const nameOf = (kind: unknown): string => {
    if (kind === 'array') return `${typeOf(items).replace(/.* \| .*/, '($&)')}[]`;
    return kind === 'string' && typeof format === 'string' ? format : String(kind);
  };
  return [type ?? 'any'].flat().map(nameOf).join(' | ');
}

function table(rows: string[][]): string[] {
  const cells = rows.map((row) => row.map(oneLine));
  const widthOf = (column: number): number => Math.max(...cells.map((row) => row[column]!.length));
  const padded = (row: string[]): string[] =>
    row.map((cell, column) => cell.padEnd(widthOf(column)));
  return cells.map((row) => padded(row).join('  ').trimEnd());
}

function oneLine(text: string): string {
  return printable(text.replace(/\s+/g, ' ').trim());
}
