import { probe } from '../probe';
import { duration, verdict, whole } from '../report';
import type { Section } from '../report';
import { median } from '../timing';

const SIZES = [250, 1000, 4000];
const PROCESSES = 5;
const TARGET = { routes: 1000, ms: 1000 };
// A route may cost this many times what it does in the next smaller app. Squared growth would give 4.
const IN_LINE = 1.2;

/** The time that toolhost adds to the start of a Nest app whose routes are all tools. */
export const manyRoutes: Section = {
  title: 'Many routes',
  async check() {
    probe('many-routes', [SIZES[0]!, 'with']);
  },
  async measure() {
    const passes = Array.from({ length: PROCESSES }, () =>
      SIZES.map((routes) =>
        ['without', 'with'].map((side) => probe<number>('many-routes', [routes, side])),
      ),
    );
    const ms = (row: number, side: number): number =>
      median(passes.map((pass) => pass[row]![side]!));
    const added = (row: number): number => ms(row, 1) - ms(row, 0);
    const perRoute = (row: number): number => added(row) / SIZES[row]!;
    const rows = SIZES.map((routes, row) => {
      const growth = row > 0 ? perRoute(row) / perRoute(row - 1) : undefined;
      return [
        whole(routes),
        ...[ms(row, 0), ms(row, 1), added(row)].map(duration),
        routes === TARGET.routes ? verdict(duration(TARGET.ms), added(row) < TARGET.ms) : '',
        duration(perRoute(row)),
        growth?.toFixed(2) ?? '',
        growth === undefined ? '' : verdict(IN_LINE, growth <= IN_LINE),
      ];
    });
    const head = [
      'Routes',
      'Nest alone',
      'With toolhost',
      'Added',
      'Under',
      'Each route',
      'Its growth',
      'At most',
    ];
    return [[head, ...rows]];
  },
};
