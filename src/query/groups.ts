import { count, looseName, ToolError } from '../core';
import type { Aggregate, Query } from './read-query';
import { expectKind, fieldOf, oddValue, scalarKind, withKind } from './tables/fields';
import type { Field } from './tables/fields';
import { MAX_HELD } from './tables/table';
import type { Rows, Table } from './tables/table';
import { brief, listed } from './values/brief';
import { Sums } from './values/decimals';
import type { Numeric } from './values/decimals';
import { compare, keyOf, kindOf, rankOf } from './values/kinds';
import type { Kind } from './values/kinds';

/** A column of a grouped answer. */
export interface GroupColumn extends Field {
  /** The field that it is worked out from. */
  source?: string;
}

type Values = Omit<Field, 'name'>;

interface Grouping {
  /** The group of each matching row. Groups are numbered as they first appear. */
  groupOf: Int32Array;
  size: number;
}

/** The groups of the matching rows: how many there are, and their keys and figures. */
export function groupRows(
  table: Table,
  rows: Rows,
  { groupBy, aggregate }: Query,
): { size: number; columns: GroupColumn[] } {
  const keys = groupBy.map((name) => fieldOf(table, name));
  let grouping: Grouping = { groupOf: new Int32Array(rows.length), size: 1 };
  for (const key of keys) grouping = crossed(grouping, groupedBy(table, rows, key));

  const firstRows = new Int32Array(grouping.size);
  for (let at = rows.length - 1; at >= 0; at--) firstRows[grouping.groupOf[at]!] = rows[at]!;
  const columns: GroupColumn[] = keys.map((key) => ({
    name: key.name,
    at: (group) => key.at(firstRows[group]!),
  }));
  const figures: Aggregate[] = aggregate.length > 0 ? aggregate : [{ op: 'count' }];
  for (const { op, field: source } of figures) {
    const field = source === undefined ? undefined : fieldOf(table, source);
    let name: string = field ? `${op}_${field.name}` : op;
    while (columns.some((column) => column.name === name)) name += '_';
    const values =
      !field || op === 'count'
        ? counts(rows, grouping, field)
        : (op === 'sum' || op === 'avg' ? sums : extremes)(table, rows, grouping, field, op);
    columns.push({ name, source, ...values });
  }
  return { size: grouping.size, columns };
}

/** The column that a name means: "sum_total", also as "SUM(total)", or as "total" if only one is made from that. */
export function groupColumn(columns: GroupColumn[], name: string): GroupColumn {
  const loose = looseName(name.replace(/[(*)]/g, ''));
  for (const found of [
    columns.filter((column) => column.name === name),
    columns.filter((column) => looseName(column.name) === loose),
    columns.filter((column) => column.source === name),
  ]) {
    if (found.length === 1) return found[0]!;
  }
  const names = columns.map((column) => brief(column.name));
  throw new ToolError(
    `With groupBy or aggregate, sort and select take only ${listed(names, 1_000)}; not ${brief(name)}.`,
  );
}

function groupedBy(table: Table, rows: Rows, field: Field): Grouping {
  const groupOf = new Int32Array(rows.length);
  const groups = { number: new Map(), date: new Map(), other: new Map<unknown, number>() };
  let size = 0;
  rows.forEach((row, at) => {
    const value = field.at(row);
    const kind = scalarKind(table, field, value, 'group by');
    const known: Map<unknown, number> =
      groups[kind === 'number' || kind === 'date' ? kind : 'other'];
    const key = keyOf(value, kind);
    let group = known.get(key);
    if (group === undefined) known.set(key, (group = newGroup(size++)));
    groupOf[at] = group;
  });
  return { groupOf, size };
}

function crossed(a: Grouping, b: Grouping): Grouping {
  if (a.size <= 1) return b;
  const groups = new Map<number, number>();
  const groupOf = a.groupOf.map((first, at) => {
    const pair = first * b.size + b.groupOf[at]!;
    let group = groups.get(pair);
    if (group === undefined) groups.set(pair, (group = newGroup(groups.size)));
    return group;
  });
  return { groupOf, size: groups.size };
}

function newGroup(number: number): number {
  if (number < MAX_HELD) return number;
  throw new ToolError(
    `groupBy makes at most ${count(MAX_HELD, 'group')}. Group by other fields, or add a condition.`,
  );
}

function counts(rows: Rows, { groupOf, size }: Grouping, field?: Field): Values {
  const totals = new Int32Array(size);
  rows.forEach((row, at) => {
    if (!field || (field.at(row) ?? null) !== null) totals[groupOf[at]!]!++;
  });
  return { at: (group) => totals[group] };
}

function sums(
  table: Table,
  rows: Rows,
  { groupOf, size }: Grouping,
  field: Field,
  op: string,
): Values {
  const problem = `${op} needs numbers`;
  expectKind(table, field, (kind) => kind === 'number', problem);
  const totals = new Sums(size);
  rows.forEach((row, at) => {
    const value = field.at(row);
    const kind = kindOf(value);
    if (kind === 'number') totals.add(groupOf[at]!, value as Numeric);
    else if (kind !== 'null') throw oddValue(table, field, value, problem);
  });
  if (op === 'avg') return { at: (group) => totals.mean(group) };
  return { at: (group) => totals.total(group), sortAt: (group) => totals.amount(group) };
}

function extremes(
  table: Table,
  rows: Rows,
  { groupOf, size }: Grouping,
  field: Field,
  op: string,
): Values {
  const sign = op === 'min' ? -1 : 1;
  const best = Array.from<{ value: unknown; rank: number | string } | undefined>({ length: size });
  let first: { value: unknown; kind: Kind } | undefined;
  rows.forEach((row, at) => {
    const value = field.at(row);
    const kind = scalarKind(table, field, value, `take the ${op} of`);
    if (kind === 'null') return;
    first ??= { value, kind };
    if (kind !== first.kind) {
      throw oddValue(table, field, value, `${op} cannot compare with ${withKind(first.value)}`);
    }
    const rank = rankOf(value, kind);
    const held = best[groupOf[at]!];
    if (!held || sign * compare(kind, value, rank, held.value, held.rank) > 0) {
      best[groupOf[at]!] = { value, rank };
    }
  });
  return { at: (group) => best[group]?.value };
}
